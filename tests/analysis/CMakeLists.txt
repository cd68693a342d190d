warpglass_test(analysis USES wg_export)
