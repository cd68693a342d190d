# Every library is header-only or linked statically, so the installed tree needs only libc.
find_package(Threads REQUIRED)
find_library(ZSTD_LIBRARY libzstd.a REQUIRED)
find_library(XXHASH_LIBRARY libxxhash.a REQUIRED)
find_library(IBERTY_LIBRARY libiberty.a REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(ROBIN_MAP_INCLUDE_DIR tsl/robin_map.h REQUIRED)
