# Parsing the same library headers is a third of a build, and half of clang-tidy's time.
# warpglass_precompile(NAME [header...]) makes the target NAME for others to REUSE_FROM.
function(warpglass_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <atomic> <cmath> <filesystem>
    <functional> <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map>
    <vector> <fmt/core.h> ${ARGN})
endfunction()
warpglass_precompile(library_headers)

# Compiles the files of each folder as one, since they instantiate much the same templates. So their
# private names must differ.
function(warpglass_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WARPGLASS_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# warpglass_component(NAME [APART] [USES library...]) makes the static library wg_NAME from every
# source file in the current folder. APART is for code that goes into the profiled program, where
# the linker must be free to leave out whole files.
function(warpglass_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "APART" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(wg_${name} STATIC ${sources})
  target_include_directories(wg_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(wg_${name} PUBLIC ${arg_USES})
  target_precompile_headers(wg_${name} REUSE_FROM library_headers)
  if(NOT arg_APART)
    warpglass_unite(wg_${name} ${sources})
  endif()
endfunction()

# Optimising the tests costs more build time than it saves run time. A precompiled header serves
# only code with the same -O and -fPIC.
function(warpglass_compile_as_test target)
  target_compile_options(${target} PRIVATE -O0 -fPIC)
  target_precompile_headers(${target} REUSE_FROM test_headers)
endfunction()

# warpglass_test(NAME [USES library...] [NEEDS target...] [LABEL label]) makes the GoogleTest
# program NAME_test from every *_test.cpp in the current folder. The label defaults to "unit": the
# tests that also run under the sanitizers.
function(warpglass_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "USES;NEEDS")
  if(NOT arg_LABEL)
    set(arg_LABEL unit)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE sanitizer_options test_support ${arg_USES})
  warpglass_compile_as_test(${name}_test)
  warpglass_unite(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  if(arg_NEEDS)
    add_dependencies(${name}_test ${arg_NEEDS})
  endif()
  if(arg_LABEL STREQUAL unit)
    add_dependencies(unit_tests ${name}_test)
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600
                       ENVIRONMENT WARPGLASS_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt.
function(warpglass_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# warpglass_python_test(FILE) runs a file of unittest tests, which finds the build tree through
# WARPGLASS_BUILD_DIR.
function(warpglass_python_test file)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  cmake_path(GET file STEM name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES LABELS script TIMEOUT 600
                       ENVIRONMENT WARPGLASS_BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()
