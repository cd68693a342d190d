warpglass_component(record USES wg_wire wg_nvidia wg_store wg_symbols)
