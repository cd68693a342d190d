warpglass_test(analysis USES wg_export import_samples)
