#include <warpglass/warpglass.h>

__attribute__((visibility("default"))) void WorkInLibrary(void) { WARPGLASS_SCOPE("library"); }
