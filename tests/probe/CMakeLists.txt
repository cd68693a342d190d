warpglass_test(probe)
set(stacks ${PROJECT_SOURCE_DIR}/src/probe/stacks)
target_sources(probe_test PRIVATE
  ${stacks}/memory.cpp ${stacks}/modules.cpp ${stacks}/python_text.cpp ${stacks}/unwind_rule.cpp)
