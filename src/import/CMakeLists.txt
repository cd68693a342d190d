warpglass_component(import USES wg_collectives wg_sqlite wg_symbols wg_nvidia ${ZLIB_LIBRARY})
