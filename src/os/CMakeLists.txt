warpglass_component(os APART USES Threads::Threads ${CMAKE_DL_LIBS})
