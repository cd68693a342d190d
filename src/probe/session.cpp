#include "probe/session.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

#include "base/rank.h"
#include "os/library.h"
#include "os/sockets/local_socket.h"
#include "probe/reachable.h"
#include "probe/shim/shim.h"
#include "probe/stacks/stacks.h"
#include "probe/thread_state.h"
#include "wire/back_ends.h"

namespace wg::probe {
namespace {

constexpr int64_t kConnectTimeoutNs = wire::kConnectTimeoutSeconds * os::kSecondNs;

std::atomic<Session*> current;
std::atomic<bool> tried;
pthread_mutex_t connect_mutex = PTHREAD_MUTEX_INITIALIZER;

}  // namespace

Session* Session::Get() noexcept {
  if (!tried.load(std::memory_order_acquire)) {
    const int program_errno = errno;
    pthread_mutex_lock(&connect_mutex);
    if (!tried) {
      try {
        current = Connect();
      } catch (const std::exception&) {
        current = nullptr;  // Out of memory: the program runs unrecorded.
      }
      tried = true;
    }
    pthread_mutex_unlock(&connect_mutex);
    errno = program_errno;
  }
  return current.load(std::memory_order_acquire);
}

Session* Session::Retry() noexcept {
  pthread_mutex_lock(&connect_mutex);
  tried = current != nullptr;
  pthread_mutex_unlock(&connect_mutex);
  return Get();
}

void Session::OutliveRecorder() {
  chunks_.header().gate = 0;
  chunks_.header().heartbeat_ns = 0;
  capture_.Refresh();
}

Session* Session::Connect() {
  const char* socket_name = std::getenv(wire::kSocketVariable);
  if (socket_name == nullptr) return nullptr;
  // A child inherits all three.
  static bool hooked = false;
  if (!std::exchange(hooked, true)) {
    pthread_atfork(nullptr, nullptr, ResetInChild);
    std::atexit(OnExit);
    if (void* hook = os::FindGlobalSymbol(WARPGLASS_LEAVE_HOOK_NAME)) {
      *static_cast<WarpglassHook*>(hook) = OnLeave;
    }
  }

  const os::ClockReading start = os::ReadClocks(true);
  const os::Descriptor shared = os::FetchDescriptor(socket_name, kConnectTimeoutNs);
  if (!shared) return nullptr;
  os::Mapping memory(shared);
  if (memory.bytes().size() < wire::kSmallestRingBytes ||
      wire::Ring(memory.bytes()).header->version != wire::kRingVersion) {
    return nullptr;
  }
  auto* session = new Session(std::move(memory));
  KeepReachable(session);
  session->chunks_.header().attachment = wire::Attachment::kAttached;
  for (const wire::BackEnd& back_end : wire::kBackEnds) session->Definitions()->Write(back_end);
  session->SendIdentity();
  session->Definitions()->Write(wire::StartUp{
      .start_ticks =
          session->settings().use_tsc ? start.ticks : static_cast<uint64_t>(start.time_ns),
      .end_ticks = session->Ticks()});
  return session;
}

Session::Session(os::Mapping memory)
    : memory_(std::move(memory)),
      chunks_(wire::Ring(memory_.bytes())),
      settings_(chunks_.header().settings),
      pid_(getpid()),
      definitions_(chunks_, wire::kDefinitionsLane, 0),
      results_(chunks_, wire::kResultsLane, 0),
      capture_(*this, chunks_.header().gate),
      service_(*this) {}

// The parent's session holds locks and threads that do not exist here, so it is left as it is.
void Session::ResetInChild() {
  if (Session* parents = current.exchange(nullptr)) parents->memory_ = {};
  ThreadState::Abandon();
  connect_mutex = PTHREAD_MUTEX_INITIALIZER;
  tried = false;
}

void Session::OnExit() {
  Session* session = current;
  if (session == nullptr || session->pid_ != getpid()) return;
  session->chunks_.header().ending = wire::Ending::kExit;
  session->service_.BeginExit();
}

// The shim calls this, perhaps in a signal handler or in the child of a vfork.
void Session::OnLeave(int how) {
  Session* session = current;
  if (session == nullptr || session->pid_ != getpid()) return;
  if (how != kWarpglassExecFailed) session->CollectNow();
  session->chunks_.header().ending = how == kWarpglassExit   ? wire::Ending::kExit
                                     : how == kWarpglassExec ? wire::Ending::kExec
                                                             : wire::Ending::kNone;
}

void Session::SendIdentity() {
  const char* visible_devices = std::getenv("CUDA_VISIBLE_DEVICES");
  Definitions()->Write(
      wire::Identity{.rank = Rank().value_or(-1), .local_rank = LocalRank().value_or(-1)},
      visible_devices != nullptr ? visible_devices : "");
}

void Session::Notify(wire::Severity severity, std::string_view code, std::string_view message,
                     uint64_t count) {
  const std::string text = std::string(code) + '\0' + std::string(message);
  Definitions()->Write(wire::Notice{.severity = severity, .count = count}, text);
}

void Session::AddBackend(Backend& backend) {
  SendIdentity();  // A worker often learns its rank after it has started.
  capture_.AddBackend(backend);
  service_.AddBackend(backend);
  std::atexit(OnExit);
  stacks::Start(*this);
}

}  // namespace wg::probe
