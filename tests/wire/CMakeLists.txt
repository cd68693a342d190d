warpglass_test(wire USES wg_wire)
