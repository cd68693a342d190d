find_library(SODIUM_LIBRARY libsodium.a REQUIRED)
warpglass_component(server USES
  wg_http
  wg_upload
  wg_import
  wg_export
  ${SQLITE_LIBRARY}
  ${SODIUM_LIBRARY}
)
