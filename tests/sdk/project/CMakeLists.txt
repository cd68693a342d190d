# A user's project. The test builds it against an installed tree, in the oldest languages that the
# SDK promises and with warnings on in its headers.
cmake_minimum_required(VERSION 3.16)
project(user LANGUAGES C CXX)
find_package(warpglass 0.1 REQUIRED)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-O2 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)

add_executable(user_c main.c work.c)
target_link_libraries(user_c PRIVATE warpglass::sdk)
add_executable(user_cpp main.cpp work.c)
target_link_libraries(user_cpp PRIVATE warpglass::sdk)
