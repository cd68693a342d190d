cmake_minimum_required(VERSION 3.25)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(warpglass VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "A GPU profiler for unmodified CUDA and OpenCL programs")

option(WARPGLASS_CUDA "Build the CUDA parts, if there is a toolkit" ON)
option(WARPGLASS_TESTS "Build the tests and benchmarks" ON)
option(WARPGLASS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(WARPGLASS_UNITY "Compile the files of a folder as one" ON)
option(WARPGLASS_WERROR "Treat warnings as errors" OFF)
set(WARPGLASS_DEPS_DIR ${PROJECT_SOURCE_DIR}/build/deps CACHE PATH
    "Where scripts/build put the optional packages from conda-forge")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/components.cmake)

add_subdirectory(src)
add_subdirectory(examples)
if(WARPGLASS_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
