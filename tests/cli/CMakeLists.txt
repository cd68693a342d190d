warpglass_test(cli USES import_samples NEEDS warpglass LABEL cli)
