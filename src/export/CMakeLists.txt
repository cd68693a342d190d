warpglass_component(export USES
  wg_analysis
  ${UTF8PROC_LIBRARY}
)
