warpglass_test(record USES wg_record wg_analysis wg_export)
