add_library(import_samples STATIC samples.cpp)
target_link_libraries(import_samples PUBLIC wg_import test_support)

warpglass_test(import USES import_samples trace_generator wg_export)
