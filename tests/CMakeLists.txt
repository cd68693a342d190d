find_package(GTest REQUIRED)
include(GoogleTest)

warpglass_precompile(test_headers <random> <gmock/gmock.h>)
target_link_libraries(test_headers PRIVATE GTest::gmock)
target_compile_options(test_headers PRIVATE -O0)

# Apart from test_support: the linker takes nothing from an archive that the runtime also defines.
add_library(sanitizer_options OBJECT sanitizer_options.cpp)

# The product's code looks for CUPTI in ../lib, also when it is linked into a program of tests/bin.
file(CREATE_LINK ../lib ${CMAKE_CURRENT_BINARY_DIR}/lib SYMBOLIC)

add_custom_target(unit_tests)
warpglass_add_subdirectories()
