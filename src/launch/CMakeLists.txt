warpglass_component(launch USES wg_api wg_record)
