warpglass_test(base USES wg_allocator)
