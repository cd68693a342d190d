warpglass_component(import USES wg_sqlite wg_symbols ${ZLIB_LIBRARY})
