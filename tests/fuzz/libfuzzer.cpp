#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.h"
#include "support/paths.h"

// Writes the seeds into the folder that WARPGLASS_FUZZ_CORPUS names.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* corpus = std::getenv("WARPGLASS_FUZZ_CORPUS");
  if (corpus == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : wg::test::FindFuzzTarget(WARPGLASS_FUZZ_TARGET).seeds()) {
    wg::test::WriteFile(std::string(corpus) + "/seed-" + std::to_string(number++), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  wg::test::FindFuzzTarget(WARPGLASS_FUZZ_TARGET).run({reinterpret_cast<const char*>(data), size});
  return 0;
}
