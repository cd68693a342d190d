warpglass_component(os USES Threads::Threads ${CMAKE_DL_LIBS})
