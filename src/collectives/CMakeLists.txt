warpglass_component(collectives USES wg_store)
