warpglass_test(cli NEEDS warpglass LABEL cli)
