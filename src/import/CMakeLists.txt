warpglass_component(import USES wg_sqlite wg_symbols wg_nvidia ${ZLIB_LIBRARY})
