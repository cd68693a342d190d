// What the engines that measure chosen launches share: they follow the program's outermost driver
// calls, and leave out those that they or CUPTI make. A process has at most one.
#pragma once

#include <array>
#include <initializer_list>

#include "nvidia/counters/api.h"
#include "probe/cuda/counters/kernel_picker.h"
#include "probe/cuda/counters/peer_waits.h"
#include "probe/cuda/engines/engine.h"
#include "probe/cuda/stream_captures.h"
#include "probe/guard.h"

namespace wg::probe::cuda {

class LaunchEngine : public Backend {
 public:
  static void OnCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

 protected:
  enum class Call : uint8_t {
    kIgnored,
    kLaunch,
    kLaunchEx,
    kGraph,
    kWait,  // It can hold a stream up for a peer.
    kCopyOrFill,
    kBeginCapture,
    kEndCapture
  };

  // Throws a CounterError.
  explicit LaunchEngine(const Cuda& cuda);
  // Enables the callbacks of all calls but the `unwanted` kinds, and those of `resources`.
  void Listen(CUpti_SubscriberHandle subscriber, std::initializer_list<Call> unwanted,
              std::initializer_list<CUpti_CallbackId> resources);

  virtual void OnEnter(Call kind, const CUpti_CallbackData& call) = 0;
  virtual void OnExit(bool succeeded) = 0;
  // Also from within our own calls, one of which is there to load modules.
  virtual void OnModuleLoaded(const CUpti_ModuleResourceData& module) = 0;
  virtual void OnResource(CUpti_CallbackId id, CUcontext context) = 0;
  // The program's own profiler is about to take CUPTI.
  virtual void GiveWay() = 0;

  // CUPTI calls the driver from within our calls to it, and from within a replayed launch. This
  // runs `body` with those calls left out. It does nothing within another, or after a fork.
  template <class Body>
  static void AsOurs(Body body) {
    if (running == nullptr || within_ours) return;
    within_ours = true;
    Guarded(body);
    within_ours = false;
  }

  static inline LaunchEngine* running = nullptr;  // Null in the child of a fork.

  Session& session_;
  const wire::EnginePlan& plan_ = session_.settings().plan;
  const bool has_choices_ = plan_.choices[0] != '\0';
  const nvidia::Cupti cupti_;
  const nvidia::CounterApi api_{cupti_.library};
  KernelPicker picker_;
  PeerWaits peers_{session_};
  StreamCaptures captures_;

 private:
  static Call CallNamed(std::string_view name);
  void OnDriverCall(CUpti_CallbackId id, const CUpti_CallbackData& call);

  static inline constinit thread_local bool within_ours = false;
  static inline constinit thread_local int call_depth = 0;
  std::array<Call, 2048> calls_{};  // By callback id.
};

}  // namespace wg::probe::cuda
