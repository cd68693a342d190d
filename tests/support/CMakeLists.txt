file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC wg_store GTest::gmock GTest::gtest_main)
warpglass_compile_as_test(test_support)
target_compile_definitions(test_support PRIVATE
  WARPGLASS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
