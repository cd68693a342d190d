#include "frames.h"

namespace wg::test {

// On Arm the frame pointer lies below `bytes`, so it does not tell where the caller's frame begins.
void ThroughUndescribedFrame(Innermost innermost) {
  [[maybe_unused]] volatile char bytes[200] = {};  // NOLINT(modernize-avoid-c-arrays)
  innermost();
  bytes[0] = 1;
}

}  // namespace wg::test
