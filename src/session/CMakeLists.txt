warpglass_component(session USES wg_export wg_import)
