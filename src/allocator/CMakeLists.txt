# Not part of a library, from which the linker would also put it into the profiled program.
add_library(wg_allocator OBJECT operator_new.cpp)
target_link_libraries(wg_allocator PUBLIC wg_base)
