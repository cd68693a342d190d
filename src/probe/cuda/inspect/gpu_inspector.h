// Samples or counts on one GPU, in the first context that launches there: CUPTI takes only one.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "nvidia/inspect/sass_counter.h"
#include "probe/cuda/inspect/harvester.h"

namespace wg::probe::cuda {

// A failure becomes a diagnostic, and ends the inspection of this GPU.
class GpuInspector {
 public:
  GpuInspector(Session& session, const nvidia::CounterApi& api, Harvester& harvester,
               uint32_t device)
      : session_(session), api_(api), harvester_(harvester), device_(device) {}

  // Whether launches in `context` are inspected. It must be current.
  bool Adopt(void* context);
  // Around one chosen launch, with `launches` held alone. Both wait for the GPU.
  void Begin();
  void End(const Harvester::Launch& launch, bool launched);
  // Does nothing while another thread is at it.
  void Drain();
  // Ends the inspection of that context, or of any if it is null.
  void Release(void* context);
  // Ends it until a context is next adopted.
  void Pause() {
    if (void* context = context_) Release(context);
  }

  // Other launches share it, so that none runs beside a chosen one.
  std::shared_timed_mutex launches;

 private:
  template <class Body>
  void Attempt(Body body);
  bool counts() const { return plan_.engine == wire::Engine::kSassMetrics; }
  // Counting needs a sampler to be there, but never starts it: cuptiPCSamplingGetData can crash on
  // samples of code that is being patched.
  bool on_request() const { return counts() || plan_.choices[0] != '\0'; }
  void GatherSamples(const Harvester::Launch* launch, bool last);

  Session& session_;
  const nvidia::CounterApi& api_;
  const wire::EnginePlan& plan_ = session_.settings().plan;
  Harvester& harvester_;
  const uint32_t device_;
  std::atomic<void*> context_ = nullptr;
  std::atomic<bool> failed_ = false;
  std::timed_mutex mutex_;
  nvidia::PcSampler* sampler_ = nullptr;  // Freed only once CUPTI has let go of its buffer.
  std::optional<nvidia::SassCounter> counter_;
};

}  // namespace wg::probe::cuda
