find_package(OpenCL REQUIRED)
add_library(stacks_launcher SHARED launcher.c)
target_link_libraries(stacks_launcher PRIVATE OpenCL::OpenCL warpglass::sdk Threads::Threads)
target_compile_definitions(stacks_launcher PRIVATE _GNU_SOURCE)
target_compile_options(stacks_launcher PRIVATE -g0)

# Two of the same size, so that the second is loaded where the first was.
foreach(name one two)
  add_library(stacks_plugin_${name} MODULE plugin.c)
  target_compile_definitions(stacks_plugin_${name} PRIVATE PLUGIN=plugin_${name})
  target_link_libraries(stacks_plugin_${name} PRIVATE stacks_launcher)
endforeach()

add_library(stacks_old_python MODULE old_python.c)
add_library(torch_cpu SHARED future_torch.c)
add_library(c10 SHARED future_allocator.c)
add_library(c10_cuda SHARED future_allocator.c)
add_executable(future_allocator future_allocator.c)
target_compile_definitions(c10 PRIVATE PART=1)
target_compile_definitions(c10_cuda PRIVATE PART=2)
target_compile_definitions(future_allocator PRIVATE PART=3)
target_link_libraries(c10_cuda PRIVATE c10)
target_link_options(future_allocator PRIVATE LINKER:--no-as-needed)
target_link_libraries(future_allocator PRIVATE c10_cuda torch_cpu stacks_launcher)
add_executable(without_perf without_perf.c)

add_executable(stacks_program program.cpp)
target_link_libraries(stacks_program PRIVATE stacks_launcher Threads::Threads)
target_compile_options(stacks_program PRIVATE -O2 -g -fno-optimize-sibling-calls)

warpglass_test(stacks LABEL cli USES wg_analysis
  NEEDS warpglass stacks_program stacks_plugin_one stacks_plugin_two stacks_old_python without_perf
        torch_cpu future_allocator)
