#ifdef WARPGLASS_CUDA

#include "probe/cuda/stream_captures.h"

#include <gtest/gtest.h>

namespace wg::probe::cuda {
namespace {

bool MayWaitForGpu(StreamCaptures& captures) {
  bool ran = false;
  captures.UnlessAny([&] { ran = true; });
  return ran;
}

void CaptureWithUnseenBeginning(StreamCaptures& captures) {
  captures.OnCaptured();
  EXPECT_FALSE(MayWaitForGpu(captures));
  captures.OnEnd(CUDA_SUCCESS);
}

TEST(StreamCaptures, OneMayBeOlderThanEachAttachment) {
  StreamCaptures captures;
  for (int attachment = 0; attachment < 2; ++attachment) {
    CaptureWithUnseenBeginning(captures);
    captures.OnBegin();
    captures.OnCaptured();
    captures.OnEnd(CUDA_SUCCESS);
    EXPECT_TRUE(MayWaitForGpu(captures));
    captures.OnDetached();
  }
}

TEST(StreamCaptures, IfLaterOnesBeginUnseenTheGpuIsNeverWaitedFor) {
  StreamCaptures captures;
  CaptureWithUnseenBeginning(captures);
  CaptureWithUnseenBeginning(captures);
  EXPECT_FALSE(MayWaitForGpu(captures));
}

}  // namespace
}  // namespace wg::probe::cuda

#endif
