# What the scripts share. Each sources this first, and then works in the repository's root.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() { printf '== %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

source scripts/dependencies.sh

# configure PRESET [CMAKE ARGUMENT...]. Only .ci/run takes warnings as errors: a newer compiler
# should not stop a user's build.
configure() {
  local folder=build options=("${@:2}") wanted=""
  if [[ $1 != default ]]; then folder=build-$1; fi
  if [[ $toolchain == conda ]]; then wanted=$PWD/cmake/conda.cmake; fi
  # CMake cannot change the compiler of a build folder.
  if ! grep -qsx "CMAKE_TOOLCHAIN_FILE:[A-Z]*=$wanted" "$folder/CMakeCache.txt"; then
    rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
  fi
  cmake --preset "$1" --log-level NOTICE "-DCMAKE_TOOLCHAIN_FILE=$wanted" "${options[@]}" \
    ${WARPGLASS_WERROR:+"-DWARPGLASS_WERROR=$WARPGLASS_WERROR"} >/dev/null
}

# build_project ON|OFF [TARGET] installs what the product needs, and builds it with or without tests.
build_project() {
  npm_install
  install_toolchain "$1"
  conda_install duckdb libduckdb=1.5.1
  # CMake makes this link once it has found a toolkit.
  local cupti=build/lib/warpglass/cupti
  if [[ $toolchain == conda && ! -e $cupti ]]; then
    configure default "-DWARPGLASS_TESTS=$1" 2>/dev/null || true
    [[ -e $cupti ]] ||
      conda_install cuda cuda-version=13.1 cuda-{nvcc-impl,cupti-dev,nvtx-dev,profiler-api}
  fi
  say "Building"
  configure default "-DWARPGLASS_TESTS=$1"
  cmake --build --preset default --target "${2:-all}" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}

passed=0 failed=0 skipped=0

# check NAME COMMAND... counts the command's outcome, and goes on.
check() {
  say "$1"
  if "${@:2}"; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    say "FAILED: $1"
  fi
}

skip() {
  skipped=$((skipped + 1))
  say "SKIPPED: $*"
}

finish() {
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0))
}
