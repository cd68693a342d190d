warpglass_test(view NEEDS warpglass LABEL cli)
