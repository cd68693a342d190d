warpglass_test(upload USES wg_upload)
