#include "frames.h"

#include <alloca.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace wg::test {
namespace {

Innermost to_call;

// Keeps the compiler from leaving out what leads to `object`.
void Use(const void* object) { asm volatile("" : : "r"(object) : "memory"); }

[[gnu::noinline]] void Leaf() { Use(nullptr); }

// On Arm its return address lies at the bottom, too far from the CFA for 16 bits.
[[gnu::noinline]] void Large(Innermost innermost) {
  std::array<char, 100'000> bytes;
  innermost();
  Use(&bytes);
}

[[gnu::noinline]] void Varying(Innermost innermost, size_t count) {
  alignas(128) std::array<char, 128> aligned{};
  void* items = alloca(count);
  std::memcpy(items, aligned.data(), count);
  Use(&aligned);
  Large(innermost);
  Use(items);
}

}  // namespace

void ThroughAwkwardFrames(Innermost innermost, size_t count) {
  to_call = innermost;
  const auto sort = [] {
    std::array<char, 2> items{};
    std::qsort(items.data(), items.size(), 1, [](const void*, const void*) {
      to_call();
      return 0;
    });
  };
  Varying(sort, count);
}

void ThroughFrameWithPointer(Innermost innermost) {
  Use(__builtin_frame_address(0));
  std::array<char, 300> bytes;
  innermost();
  innermost();  // So it saves a register too.
  Use(&bytes);
}

void StayBusy(const std::atomic<int>& rounds_left) {
  size_t count = 0;
  do {
    Varying(Leaf, ++count % 100);
  } while (rounds_left > 0);
}

}  // namespace wg::test
