warpglass_component(wire APART USES wg_os)
