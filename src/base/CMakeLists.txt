warpglass_component(base APART USES Threads::Threads ${UTF8PROC_LIBRARY})
