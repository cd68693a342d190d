warpglass_component(cli USES wg_team wg_launch wg_mcp wg_record)

add_executable(warpglass main.cpp)
target_link_libraries(warpglass PRIVATE wg_cli wg_allocator)
add_dependencies(warpglass warpglass_probe warpglass_shim)
target_link_options(warpglass PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(warpglass PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPGLASS_BIN_DIR})
warpglass_link_shipped_libraries(warpglass)
