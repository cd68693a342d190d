// ranges N: N named ranges, each with a name of its own, at a rate that a recorder keeps up with.
#include <warpglass/warpglass.h>

#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  const long count = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0;
  WARPGLASS_SCOPE("run");
  for (long i = 1; i < count; ++i) {
    WARPGLASS_SCOPE(("step " + std::to_string(i)).c_str());
    if (i % 1000 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}
