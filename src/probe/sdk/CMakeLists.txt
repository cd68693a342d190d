# The header-only SDK and its CMake package. The sources here are part of the probe.
add_library(warpglass_sdk INTERFACE)
add_library(warpglass::sdk ALIAS warpglass_sdk)
target_include_directories(warpglass_sdk INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(warpglass_sdk INTERFACE ${CMAKE_DL_LIBS})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(warpglass-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES warpglass-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/warpglass-config-version.cmake
  DESTINATION lib/cmake/warpglass)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/warpglass DESTINATION include)
