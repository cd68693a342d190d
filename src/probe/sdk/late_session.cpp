#include "probe/sdk/late_session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <optional>

#include "probe/cuda/injection.h"
#include "probe/guard.h"
#include "probe/sdk/runtimes.h"
#include "probe/stacks/stacks.h"
#include "probe/standby.h"

namespace wg::probe::sdk {
namespace {

// The process that is being recorded, or is about to be. It is not a lock, which a fork could leave
// held. A child has another id, so it is not refused a recording of its own.
std::atomic<pid_t> claimed_by;

void NotifyTooLate(Session& session, std::string_view runtime) {
  session.Notify(wire::Severity::kWarning, "started_too_late",
                 fmt::format("The program used {0} before recording began, and {0} looks for a "
                             "profiler only once. So its {0} calls are missing. Start earlier, or "
                             "run it with `warpglass trace`.",
                             runtime));
}

}  // namespace

bool ClaimProcess() {
  return Session::Get() == nullptr && claimed_by.exchange(getpid()) != getpid();
}
void ReleaseProcess() { claimed_by = 0; }

bool IsTooLateForOpenCl() { return !is_in_opencl && IsOpenClInUse(); }

Session* BeginLateSession(const std::function<Session*()>& connect,
                          [[maybe_unused]] int64_t longest_wait_ns, bool nvtx_in_use) {
  const bool misses_opencl = IsTooLateForOpenCl();
#ifdef WARPGLASS_CUDA
  std::optional<cuda::Attachment> attachment;
  if (IsCudaInUse()) attachment.emplace(longest_wait_ns);
#endif
  Session* session = connect();
  if (session == nullptr) return nullptr;
  Guarded([&] {
    if (misses_opencl) NotifyTooLate(*session, "OpenCL");
    if (nvtx_in_use && !is_in_nvtx) NotifyTooLate(*session, "NVTX");
#ifdef WARPGLASS_CUDA
    if (attachment) attachment->HandTo(*session);
#endif
    if (is_in_opencl) stacks::Start(*session);
  });
  Guarded([&] { session->capture().OnSetUp(); });
  return session;
}

}  // namespace wg::probe::sdk
