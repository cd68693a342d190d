warpglass_test(team LABEL cli USES wg_team NEEDS warpglass)
