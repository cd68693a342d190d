warpglass_component(record USES wg_wire wg_nvidia wg_collectives wg_symbols)
target_compile_definitions(wg_record PRIVATE WARPGLASS_VERSION="${PROJECT_VERSION}")
