warpglass_test(symbols USES wg_symbols)
