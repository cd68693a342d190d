set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-g1")

# The build tree has the layout of the installed tree, so the executable finds the probe the same
# way in both.
set(WARPGLASS_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(WARPGLASS_LIB_DIR ${PROJECT_BINARY_DIR}/lib/warpglass)
file(MAKE_DIRECTORY ${WARPGLASS_LIB_DIR})

set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND warnings -Wno-restrict) # GCC 12 reports it falsely inside std::string.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND WARPGLASS_UNITY)
  # GCC takes each of the joined files for a header.
  list(APPEND warnings $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(WARPGLASS_WERROR)
  list(APPEND warnings -Werror -Wno-error=invalid-pch)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings};-ffunction-sections;-fdata-sections>")
add_link_options(LINKER:--gc-sections)
# The same results on every processor: on Arm, char is unsigned and a * b + c is rounded only once.
add_compile_options(-fsigned-char -ffp-contract=off)

if(WARPGLASS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # UBSan's checks at each use of a pointer are a third of GCC's time, and ASan stops a bad access
  # anyway. The fuzzers, which Clang builds, keep them.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow,object-size,nonnull-attribute
                        --param=asan-instrumentation-with-call-threshold=0)
  endif()
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
