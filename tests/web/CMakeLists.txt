# The dashboard's tests are in web/tests, beside the packages that they need.

# A machine without the packages or a browser reports a skip, as does a file that skips all its tests.
function(warpglass_web_test name)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/vitest.sh ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS web TIMEOUT 900 SKIP_RETURN_CODE 77
                       SKIP_REGULAR_EXPRESSION "Tests +[0-9]+ skipped" RESOURCE_LOCK chromium
                       ENVIRONMENT "NO_COLOR=1;WARPGLASS_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache;WARPGLASS_BUILD_DIR=${PROJECT_BINARY_DIR}")
endfunction()

warpglass_web_test(web_unit unit)
warpglass_web_test(web_api api)

file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/tests/browser/*.test.ts)
foreach(file IN LISTS scenarios)
  cmake_path(GET file STEM name)
  warpglass_web_test(web_${name} browser ${file})
endforeach()
