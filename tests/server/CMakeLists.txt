warpglass_test(server LABEL cli USES wg_server NEEDS warpglass)
