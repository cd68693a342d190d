#include <warpglass/warpglass.h>

int Work(int step) {
  WARPGLASS_SCOPE("work");
  if (step == 1) return 0; /* The scope ends on this path too. */
  warpglass_counter("step", step);
  return 1;
}
