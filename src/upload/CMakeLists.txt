find_library(LZMA_LIBRARY liblzma.a REQUIRED)
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
warpglass_component(upload USES wg_store ${LZMA_LIBRARY})
target_compile_definitions(wg_upload PUBLIC WARPGLASS_VERSION="${PROJECT_VERSION}")
