warpglass_component(analysis USES wg_model)
