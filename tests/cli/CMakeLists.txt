warpglass_test(cli USES import_samples NEEDS warpglass LABEL cli)
warpglass_python_test(completions_test.py)
