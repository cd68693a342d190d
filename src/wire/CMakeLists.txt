warpglass_component(wire USES wg_os)
