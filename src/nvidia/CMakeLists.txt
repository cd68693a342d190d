warpglass_component(nvidia USES wg_os)
