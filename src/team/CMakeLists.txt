find_library(SODIUM_LIBRARY libsodium.a REQUIRED)
warpglass_component(team USES wg_api wg_sqlite ${SODIUM_LIBRARY} ${LZMA_LIBRARY})
