warpglass_component(base APART USES Threads::Threads ${UTF8PROC_LIBRARY})
# GCC 14 warns falsely inside fmt 9.
set_source_files_properties(fmt_library.cpp PROPERTIES COMPILE_OPTIONS -w)
