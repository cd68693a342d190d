warpglass_component(symbols USES wg_os ${IBERTY_LIBRARY})
