warpglass_test(upload USES wg_team)
