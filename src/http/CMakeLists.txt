warpglass_component(http USES
  wg_export
  wg_import
  OpenSSL::SSL
)
