warpglass_component(cli USES
  wg_server
  wg_record
  wg_import
  wg_export
  wg_http
  wg_store
)
target_compile_definitions(wg_cli PUBLIC WARPGLASS_VERSION="${PROJECT_VERSION}")

add_executable(warpglass main.cpp)
target_link_libraries(warpglass PRIVATE wg_cli)
add_dependencies(warpglass warpglass_probe warpglass_shim)
target_link_options(warpglass PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(warpglass PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPGLASS_BIN_DIR})
