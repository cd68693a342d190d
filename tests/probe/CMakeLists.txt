warpglass_test(probe)
set(stacks ${PROJECT_SOURCE_DIR}/src/probe/stacks)
target_sources(probe_test PRIVATE
  ${stacks}/detail_windows.cpp ${stacks}/loader_list.cpp
  ${stacks}/memory.cpp ${stacks}/modules.cpp ${stacks}/python_text.cpp ${stacks}/unwind_rule.cpp)
set(probe ${PROJECT_SOURCE_DIR}/src/probe)
target_sources(probe_test PRIVATE ${probe}/guard.cpp ${probe}/nvtx/name.cpp ${probe}/nvtx/schemas.cpp)

add_library(probe_frames OBJECT frames.cpp undescribed_frame.cpp)
target_compile_options(probe_frames PRIVATE -O2 -fno-sanitize=all)
set_source_files_properties(undescribed_frame.cpp PROPERTIES COMPILE_OPTIONS
  "-fno-exceptions;-fno-unwind-tables;-fno-asynchronous-unwind-tables;-fno-omit-frame-pointer")
target_link_libraries(probe_test PRIVATE probe_frames)
