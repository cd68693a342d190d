warpglass_test(ranks USES import_samples trace_generator wg_export)
