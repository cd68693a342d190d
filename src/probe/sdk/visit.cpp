// The probe's side of `trace --pid`. The recorder makes one of the program's threads call
// warpglass_visit, which starts a thread for all the rest. That thread records until the recorder
// asks it to leave or is gone, and then ends.
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>

#include "os/shared_memory.h"
#include "os/sockets/local_socket.h"
#include "os/thread.h"
#include "probe/cuda/attaching/idle_gpu.h"
#include "probe/cuda/injection.h"
#include "probe/guard.h"
#include "probe/sdk/late_session.h"
#include "probe/sdk/runtimes.h"
#include "probe/standby.h"

namespace wg::probe::sdk {
namespace {

constexpr int64_t kLookPeriodNs = 5 * os::kMillisecondNs;
constexpr int kLooksBetweenSearches = 40;
// For a recorder that is stopped, or whose end cannot be seen from here.
constexpr int64_t kLongestSilenceNs = 30 * os::kSecondNs;
// The visit of a recorder that was killed ends by itself within this.
constexpr int64_t kEarlierVisitEndsNs = 3 * os::kSecondNs;
constexpr int64_t kLongestSwitchNs = 5 * os::kSecondNs;

// Exit destroys CUPTI and the CUDA runtime, so it waits while they are being switched.
class ExitWaits {
 public:
  ExitWaits() {
    // Handlers run last to first, so this one has to be newer than theirs.
    std::atexit([] {
      has_begun = true;
      const int64_t deadline_ns = os::NowNs() + kLongestSwitchNs;
      while (busy_in == getpid() && os::NowNs() < deadline_ns) os::SleepNs(os::kMillisecondNs);
    });
    busy_in = getpid();
  }
  ExitWaits(const ExitWaits&) = delete;
  ExitWaits& operator=(const ExitWaits&) = delete;
  ~ExitWaits() { busy_in = 0; }

  static inline std::atomic<bool> has_begun = false;

 private:
  static inline std::atomic<pid_t> busy_in = 0;
};

void SayAlreadyRecorded(const std::string& socket_name) {
  const os::Descriptor shared =
      os::FetchDescriptor(socket_name, wire::kConnectTimeoutSeconds * os::kSecondNs);
  if (!shared) return;
  const os::Mapping memory(shared);
  wire::Ring(memory.bytes()).header->attachment = wire::Attachment::kAlreadyRecorded;
}

bool IsGone(pid_t recorder) { return recorder != 0 && kill(recorder, 0) != 0 && errno == ESRCH; }

void Stay(Session& session, pid_t recorder, [[maybe_unused]] bool has_cuda) {
  const wire::RingHeader& header = session.ring_header();
  for (int looks = 1; !header.asked_to_leave && !IsGone(recorder) && !session.exiting() &&
                      os::NowNs() - header.heartbeat_ns < kLongestSilenceNs;
       ++looks) {
    os::SleepNs(kLookPeriodNs);
#ifdef WARPGLASS_CUDA
    if (!has_cuda && looks % kLooksBetweenSearches == 0 && IsCudaInUse()) {
      has_cuda = true;
      const ExitWaits exit_waits;
      if (!ExitWaits::has_begun) cuda::Attachment(cuda::kLongestHoldNs).HandTo(session);
    }
#endif
  }
}

void Record(const std::string& socket_name, pid_t recorder) {
  const bool has_cuda = IsCudaInUse();
  // Before CUPTI is attached, since only a session can detach it again.
  Session* begun = Session::Begin(socket_name.c_str());
  if (begun == nullptr) return;
  const std::shared_ptr<Session> session = begun->shared_from_this();
  session->Definitions()->Write(wire::Window{.on = false, .ticks = session->Ticks()});
  if (const ExitWaits exit_waits; !ExitWaits::has_begun)
    BeginLateSession([&] { return begun; }, cuda::kLongestHoldNs, false);
  if (!is_in_nvtx) {
    session->Notify(wire::Severity::kInfo, "joined_without_nvtx",
                    "NVTX looks for a profiler only once, so any NVTX ranges of this process are "
                    "missing, and with them the details of NCCL's collectives. Start the job with "
                    "`warpglass trace --paused` to have them.");
  }
  session->ring_header().visit = wire::Visit::kRecording;
  Guarded([&] { Stay(*session, recorder, has_cuda); });
  const ExitWaits exit_waits;
  if (ExitWaits::has_begun || session->exiting()) return;
  Guarded([&] { session->End(true); });
  session->ring_header().visit = wire::Visit::kLeft;
}

void Visit(const std::string& socket_name, pid_t recorder) {
  for (const int64_t deadline_ns = os::NowNs() + kEarlierVisitEndsNs; !ClaimProcess();) {
    if (os::NowNs() > deadline_ns) return SayAlreadyRecorded(socket_name);
    os::SleepNs(kLookPeriodNs);
  }
  Guarded([&] { Record(socket_name, recorder); });
  ReleaseProcess();
}

}  // namespace
}  // namespace wg::probe::sdk

// `request` is the recorder's process id, or 0 if that means nothing here, a space, and its socket.
extern "C" [[gnu::visibility("default")]] int warpglass_visit(const char* request) {
  using namespace wg;
  char* rest = nullptr;
  const auto recorder = static_cast<pid_t>(std::strtol(request, &rest, 10));
  probe::Guarded([&] {
    os::StartBackgroundThread("warpglass-visit", [recorder, socket_name = std::string(rest + 1)] {
      probe::Guarded([&] { probe::sdk::Visit(socket_name, recorder); });
    });
  });
  return 0;
}
