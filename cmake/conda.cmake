# The toolchain that the scripts install from conda-forge. It builds for glibc 2.28, and takes no
# header or library from the system.
cmake_path(SET deps NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/deps)
set(WARPGLASS_CONDA_PREFIX ${deps}/toolchain)
set(triplet ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)

set(CMAKE_C_COMPILER ${WARPGLASS_CONDA_PREFIX}/bin/${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${WARPGLASS_CONDA_PREFIX}/bin/${triplet}-g++)
set(CMAKE_SYSROOT ${WARPGLASS_CONDA_PREFIX}/${triplet}/sysroot)

set(protozero ${deps}/protozero/node_modules/protozero)
set(CMAKE_PREFIX_PATH ${WARPGLASS_CONDA_PREFIX} ${protozero})
set(CMAKE_IGNORE_PATH /usr/include /usr/lib /usr/lib64 /usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${WARPGLASS_CONDA_PREFIX}/include)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${WARPGLASS_CONDA_PREFIX}/include ${protozero}/include)
# libiberty comes with the compiler.
file(GLOB CMAKE_LIBRARY_PATH ${WARPGLASS_CONDA_PREFIX}/lib/gcc/${triplet}/*)

# Before glibc 2.34 these are libraries of their own. Each program keeps only those that it uses.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -Wl,--as-needed,-rpath-link,${WARPGLASS_CONDA_PREFIX}/lib)
endforeach()
set(CMAKE_C_STANDARD_LIBRARIES "-ldl -lpthread -lrt")
set(CMAKE_CXX_STANDARD_LIBRARIES "-ldl -lpthread -lrt")

# For the tests and examples, which need this compiler's libstdc++. Installing removes it.
set(CMAKE_BUILD_RPATH ${WARPGLASS_CONDA_PREFIX}/lib)
