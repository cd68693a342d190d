// Hears PyTorch's caching allocator. It tells its own profiler of every block and every failure,
// through two functions of another library, and the probe steps in between. That needs no change to
// the program and no Python, and gives the very figures of torch.cuda.memory_stats.
#pragma once

#include "probe/session.h"
#include "probe/torch/observer.h"

namespace wg::probe::memory {

// Once PyTorch is loaded. Without --memory only its failures are recorded.
void WatchAllocator(Session& session, const torch::Observation& observed);
void StopWatchingAllocator();

// Whether the calling thread is getting a tensor's memory.
bool IsInAllocator();
// A graph's tensors come from a pool of its own.
void OnGraphCapture(bool begins);
// `tensor` is a c10::TensorImpl that the calling thread holds.
void OnGradient(const void* tensor);

}  // namespace wg::probe::memory
