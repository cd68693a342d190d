# The installed tree and its tarballs. The tree can be moved: the executable finds its libraries in
# ../lib/warpglass, wherever it is. Each folder installs its own libraries and headers.
set(doc_dir share/doc/warpglass)
install(TARGETS warpglass DESTINATION bin)
install(FILES LICENSE README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${doc_dir} OPTIONAL)
install(DIRECTORY docs DESTINATION ${doc_dir} OPTIONAL)

# Each shell finds these by itself, where the tree is a prefix that it knows.
set(shells bash fish zsh)
set(places bash-completion/completions/warpglass fish/vendor_completions.d/warpglass.fish
           zsh/site-functions/_warpglass)
foreach(shell place IN ZIP_LISTS shells places)
  configure_file(packaging/completions/warpglass.${shell} share/${place} COPYONLY)
  cmake_path(GET place PARENT_PATH folder)
  install(FILES ${PROJECT_BINARY_DIR}/share/${place} DESTINATION share/${folder})
endforeach()

# Installs the notices of packages that conda has put into `prefix`.
function(warpglass_install_conda_licenses prefix component)
  foreach(package IN LISTS ARGN)
    file(GLOB record ${prefix}/conda-meta/${package}-[0-9]*.json)
    file(READ ${record} record)
    string(JSON unpacked GET "${record}" extracted_package_dir)
    install(DIRECTORY ${unpacked}/info/licenses/
            DESTINATION ${doc_dir}/licenses/${package} COMPONENT ${component} OPTIONAL)
  endforeach()
endfunction()

# The libraries that are linked in come with their notices.
file(STRINGS scripts/packages.txt linked REGEX "^build [^ ]+-dev ")
list(FILTER linked EXCLUDE REGEX ocl-icd) # Only the example links it.
if(WARPGLASS_CONDA_PREFIX)
  list(FILTER linked EXCLUDE REGEX " -$")
  list(TRANSFORM linked REPLACE "^build [^ ]+ +([^= ]+).*" "\\1")
  warpglass_install_conda_licenses(${WARPGLASS_CONDA_PREFIX} core ${linked})
  install(DIRECTORY ${WARPGLASS_CONDA_PREFIX}/share/licenses/libstdc++ DESTINATION ${doc_dir}/licenses)
  install(FILES ${WARPGLASS_DEPS_DIR}/protozero/node_modules/protozero/LICENSE.md
          DESTINATION ${doc_dir}/licenses/protozero)
else()
  list(TRANSFORM linked REPLACE "^build ([^ ]+).*" "\\1")
  foreach(package IN LISTS linked ITEMS libstdc++6)
    install(FILES /usr/share/doc/${package}/copyright
            DESTINATION ${doc_dir}/licenses RENAME ${package}.txt OPTIONAL)
  endforeach()
endif()
# Debian's notices refer to these.
foreach(license GPL-2 GPL-3 LGPL-2 LGPL-2.1 LGPL-3)
  install(FILES /usr/share/common-licenses/${license} DESTINATION ${doc_dir}/licenses OPTIONAL)
endforeach()

foreach(package preact @fontsource-variable/inter @fontsource-variable/jetbrains-mono)
  cmake_path(GET package FILENAME name)
  install(FILES web/node_modules/${package}/LICENSE
          DESTINATION ${doc_dir}/licenses RENAME ${name}.txt OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(package_name warpglass-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_FILE_NAME ${package_name})
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};warpglass;core;/")
set(CPACK_SOURCE_GENERATOR "")
include(CPack)

# DuckDB from conda-forge needs that channel's ICU and libstdc++, which it looks for beside itself.
# They get a folder of their own, so that nothing else ever loads them.
set(duckdb ${WARPGLASS_DEPS_DIR}/duckdb)
file(GLOB duckdb_library CONFIGURE_DEPENDS ${duckdb}/lib/libduckdb.so)
if(NOT duckdb_library)
  return()
endif()
file(CREATE_LINK ${duckdb}/lib ${WARPGLASS_LIB_DIR}/duckdb SYMBOLIC)

file(GLOB libraries RELATIVE ${duckdb}/lib ${duckdb}/lib/*)
list(FILTER libraries INCLUDE REGEX
     "^lib(duckdb\\.so|(icu(data|i18n|uc)|stdc\\+\\+|gcc_s)\\.so\\.[0-9]+)$")
foreach(name IN LISTS libraries)
  file(REAL_PATH ${duckdb}/lib/${name} file)
  install(FILES ${file} DESTINATION lib/warpglass/duckdb RENAME ${name} COMPONENT sql)
  if(name MATCHES "duckdb|stdc") # A third of their bytes are for debuggers.
    install(CODE "if(CMAKE_INSTALL_DO_STRIP)
                    execute_process(COMMAND \"${CMAKE_STRIP}\"
                      \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/warpglass/duckdb/${name}\")
                  endif()" COMPONENT sql)
  endif()
endforeach()
warpglass_install_conda_licenses(${duckdb} sql libduckdb icu)

add_custom_target(package_full
  COMMAND ${CMAKE_CPACK_COMMAND} -D CPACK_PACKAGE_FILE_NAME=${package_name}-full
          -D "CPACK_INSTALL_CMAKE_PROJECTS=${PROJECT_BINARY_DIR}$<SEMICOLON>warpglass$<SEMICOLON>ALL$<SEMICOLON>/"
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  VERBATIM)
add_dependencies(package_full warpglass)
