warpglass_component(sqlite USES wg_store ${SQLITE_LIBRARY})
