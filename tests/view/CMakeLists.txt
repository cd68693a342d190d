warpglass_test(view USES wg_launch NEEDS warpglass job LABEL cli)
