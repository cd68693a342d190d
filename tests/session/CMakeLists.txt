warpglass_test(session USES wg_session)
