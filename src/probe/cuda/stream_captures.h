#pragma once

#include <cuda.h>

#include <atomic>
#include <mutex>

namespace wg::probe::cuda {

// Counts the streams that are being captured into a graph: waiting for the GPU would break those.
class StreamCaptures {
 public:
  // Before the call that begins one.
  void OnBegin() {
    const std::lock_guard lock(mutex_);
    ++open_;
  }
  // A call's work went into a graph, so there is one. The first may be older than the attachment.
  // If a later one began unseen too, the count is of no use, and one is taken to be always open.
  void OnCaptured() {
    if (int none = 0; open_.compare_exchange_strong(none, 1) && one_has_ended_) misses_some_ = true;
  }
  void OnDetached() { one_has_ended_ = false; }
  void OnBeginFailed() { --open_; }
  // After the call that ends one. A capture that has failed ends too.
  void OnEnd(CUresult result) {
    const bool ended_none =
        result == CUDA_ERROR_ILLEGAL_STATE || result == CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
    if (ended_none) return;
    one_has_ended_ = true;
    if (open_ > 0) --open_;
  }

  bool any() const { return open_ > 0 || misses_some_; }
  // Runs `body` if there is none, and lets none begin meanwhile.
  template <class Body>
  void UnlessAny(Body body) {
    const std::lock_guard lock(mutex_);
    if (!any()) body();
  }

 private:
  std::mutex mutex_;
  std::atomic<int> open_ = 0;
  std::atomic<bool> one_has_ended_ = false, misses_some_ = false;
};

}  // namespace wg::probe::cuda
