warpglass_test(secrets LABEL cli USES wg_team wg_record import_samples NEEDS warpglass job)
