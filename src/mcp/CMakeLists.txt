warpglass_component(mcp USES wg_api)
target_compile_definitions(wg_mcp PRIVATE WARPGLASS_VERSION="${PROJECT_VERSION}")
