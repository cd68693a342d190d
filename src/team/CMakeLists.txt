find_library(SODIUM_LIBRARY libsodium.a REQUIRED)
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
warpglass_component(team USES wg_api ${SQLITE_LIBRARY} ${SODIUM_LIBRARY} ${LZMA_LIBRARY})
