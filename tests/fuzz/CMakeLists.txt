add_library(fuzz_targets STATIC targets.cpp)
target_link_libraries(fuzz_targets PUBLIC import_samples wg_record)
warpglass_test(fuzz USES fuzz_targets)

# scripts/fuzz sets this, with Clang and the sanitizers' flags.
option(WARPGLASS_FUZZ "Build the libFuzzer programs" OFF)
if(WARPGLASS_FUZZ)
  foreach(target chrome nsys xplane rocprof_json rocprof_csv rocpd wg inductor)
    add_executable(fuzz_${target} libfuzzer.cpp)
    target_compile_definitions(fuzz_${target} PRIVATE WARPGLASS_FUZZ_TARGET="${target}")
    target_link_libraries(fuzz_${target} PRIVATE -fsanitize=fuzzer fuzz_targets)
  endforeach()
endif()
