warpglass_component(sql USES wg_store ${UTF8PROC_LIBRARY})
