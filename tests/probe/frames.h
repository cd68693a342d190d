// Frames of every shape, for the unwinder to get through. They are apart from the tests, which are
// not optimised.
#pragma once

#include <atomic>
#include <cstddef>

namespace wg::test {

using Innermost = void (*)();

// Calls it below frames that are realigned, of varying size, very large, and libc's.
void ThroughAwkwardFrames(Innermost innermost, size_t count);

// Calls it below a frame that has a frame pointer and no unwind tables.
void ThroughUndescribedFrame(Innermost innermost);

// Enters and leaves such frames, leaves and a library's stubs until `rounds_left` is 0 or less.
// It takes no lock, so a signal handler may do anything.
void StayBusy(const std::atomic<int>& rounds_left);

// Calls it twice, from a frame of a fixed size that keeps a frame pointer.
void ThroughFrameWithPointer(Innermost innermost);

}  // namespace wg::test
