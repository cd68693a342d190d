add_executable(stand_in_storm stand_in_storm.cpp)
target_include_directories(stand_in_storm PRIVATE ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(stand_in_storm PRIVATE warpglass::sdk)
add_library(stand_in_floor MODULE stand_in_storm.cpp)
target_compile_definitions(stand_in_floor PRIVATE FLOOR)
set_target_properties(stand_in_storm stand_in_floor PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

warpglass_python_test(overhead_test.py)
warpglass_python_test(turns_test.py)
