# find_package(warpglass) gives the header-only SDK as the target warpglass::sdk, and the path of the
# executable as warpglass_EXECUTABLE.
get_filename_component(_warpglass_root "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_warpglass_root "${_warpglass_root}/../../.." ABSOLUTE)
set(warpglass_EXECUTABLE "${_warpglass_root}/bin/warpglass")

if(NOT TARGET warpglass::sdk)
  add_library(warpglass::sdk INTERFACE IMPORTED)
  set_target_properties(warpglass::sdk PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_warpglass_root}/include"
    INTERFACE_COMPILE_DEFINITIONS "WARPGLASS_INSTALLED_EXECUTABLE=\"${warpglass_EXECUTABLE}\""
    INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
endif()
unset(_warpglass_root)
