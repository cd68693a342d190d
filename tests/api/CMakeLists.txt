warpglass_test(api USES wg_api)
