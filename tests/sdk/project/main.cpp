#include <warpglass/warpglass.h>

#include <cstdio>

extern "C" int Work(int step);

int main(int argc, char** argv) {
  warpglass::Options options;
  options.output = argv[1];
  if (argc > 1) std::printf("%d ", warpglass::Start(options).status);
  for (int step = 0; step < 3; ++step) {
    try {
      WARPGLASS_SCOPE("step");
      throw Work(step);
    } catch (int) {
      warpglass::Mark("caught");
    }
  }
  if (argc > 1) std::printf("%d ", warpglass::Stop().status);
  return 0;
}
