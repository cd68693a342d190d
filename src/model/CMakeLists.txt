warpglass_component(model USES wg_collectives)
