warpglass_component(store USES wg_os ${ZSTD_LIBRARY} ${XXHASH_LIBRARY})
