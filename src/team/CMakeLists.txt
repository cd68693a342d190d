warpglass_component(team USES wg_api wg_sqlite ${SODIUM_LIBRARY} ${LZMA_LIBRARY})
