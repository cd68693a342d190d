warpglass_test(export USES wg_export)
