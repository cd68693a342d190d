warpglass_component(import USES wg_store wg_symbols ${ZLIB_LIBRARY} ${SQLITE_LIBRARY})
