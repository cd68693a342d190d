# A toolchain file that builds for 64-bit Arm on x86-64, with Debian's cross-compiler. Pass the
# folder that holds the arm64 libraries as CMAKE_SYSROOT. scripts/test-aarch64 makes one.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

# Return addresses are signed, as in the libraries of Ubuntu 24.04.
set(CMAKE_C_FLAGS_INIT -mbranch-protection=standard)
set(CMAKE_CXX_FLAGS_INIT -mbranch-protection=standard)

# Headers are also looked for outside the sysroot, since this machine's CUDA headers serve Arm too.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

# CMake lists no tests without an emulator. The kernel starts qemu by itself, through binfmt_misc.
set(CMAKE_CROSSCOMPILING_EMULATOR env)
