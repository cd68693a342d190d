warpglass_component(os APART USES wg_base ${CMAKE_DL_LIBS})
