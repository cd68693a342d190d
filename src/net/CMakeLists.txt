warpglass_component(net USES wg_os OpenSSL::SSL)
target_compile_definitions(wg_net PUBLIC WARPGLASS_VERSION="${PROJECT_VERSION}")
