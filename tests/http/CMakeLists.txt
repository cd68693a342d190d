warpglass_test(http USES wg_http)
