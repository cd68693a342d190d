warpglass_test(store USES wg_store)
