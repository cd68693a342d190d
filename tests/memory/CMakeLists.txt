warpglass_test(memory USES import_samples wg_analysis wg_export wg_record)
