warpglass_component(api USES wg_session wg_net)

# The dashboard's page, which page.cpp embeds. The build uses no network: scripts/build fetches the
# npm packages. The sanitizers have nothing to check in it.
if(WARPGLASS_SANITIZE)
  return()
endif()
set(web ${PROJECT_SOURCE_DIR}/web)
find_program(NPM npm)
file(GLOB installed CONFIGURE_DEPENDS ${web}/node_modules/.package-lock.json)
if(NOT NPM OR NOT installed)
  message(NOTICE "Building without the dashboard's page, which needs Node.js 18 or later and "
                 "`npm ci` in web/. Its API and all other commands work.")
  return()
endif()
set(page ${PROJECT_BINARY_DIR}/web)
set(page_files ${page}/index.html ${page}/app.js ${page}/app.css)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
add_custom_command(OUTPUT ${page_files}
  COMMAND ${NPM} run --silent build -- --outDir ${page} --emptyOutDir --logLevel warn
  DEPENDS ${web_sources} ${web}/index.html ${web}/vite.config.ts ${installed}
  WORKING_DIRECTORY ${web}
  COMMENT "Building the dashboard's page"
  VERBATIM)
set_source_files_properties(page.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPGLASS_PAGE_DIR="${page}"
  OBJECT_DEPENDS "${page_files}")

foreach(package preact @fontsource-variable/inter @fontsource-variable/jetbrains-mono)
  cmake_path(GET package FILENAME name)
  install(FILES ${web}/node_modules/${package}/LICENSE
          DESTINATION share/doc/warpglass/licenses RENAME ${name}.txt)
endforeach()
