#include <stdio.h>
#include <warpglass/warpglass.h>

int Work(int step);

int main(int argc, char** argv) {
  warpglass_options options = {0};
  options.output = argv[1];
  if (argc > 1) printf("%d ", warpglass_start(&options).status);
  for (int step = 0; step < 3; ++step) {
    WARPGLASS_SCOPE("step");
    Work(step);
  }
  if (argc > 1) printf("%d ", warpglass_stop().status);
  return 0;
}
