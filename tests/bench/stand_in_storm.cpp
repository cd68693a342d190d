// `storm turns` with no GPU: a kernel is a wait of 4 µs, of 5 µs under the floor and of 6 µs while
// Warpglass records. Built with FLOOR, this is the floor.
#include <cstdint>
#include <cstdlib>

#ifdef FLOOR

extern "C" [[gnu::visibility("default")]] bool FloorAttach(const char*) {
  return setenv("FLOOR_KERNELS", "0", 1) == 0 && std::getenv("FLOOR_REFUSES") == nullptr;
}

extern "C" [[gnu::visibility("default")]] uint64_t FloorDetach() {
  const char* kernels = std::getenv("FLOOR_KERNELS");
  const uint64_t counted = kernels != nullptr ? std::strtoull(kernels, nullptr, 10) : 0;
  unsetenv("FLOOR_KERNELS");
  return std::getenv("FLOOR_IS_BLIND") != nullptr ? 0 : counted;
}

#else

#include <thread>

#include "workloads/storm_turns.h"

namespace {

struct Waits {
  static bool has_threads() { return false; }
  static void Begin() {}
  static const char* End() { return nullptr; }
  static void Run(int count) {
    int each_us = std::getenv("WARPGLASS_PROBE") != nullptr ? 6 : 4;
    if (const char* kernels = std::getenv("FLOOR_KERNELS")) {
      setenv("FLOOR_KERNELS", std::to_string(std::stoi(kernels) + count).c_str(), 1);
      each_us = 5;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(count * each_us));
  }
};

}  // namespace

int main(int argc, char** argv) { return argc == 4 ? ServeTurns(Waits(), argv[3]) : 2; }

#endif
