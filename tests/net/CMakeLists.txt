warpglass_test(net USES wg_net)
