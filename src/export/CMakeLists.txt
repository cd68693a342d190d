warpglass_component(export USES
  wg_analysis
  wg_sql
  ${UTF8PROC_LIBRARY}
)
