#include "probe/session.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

#include "base/rank.h"
#include "os/library.h"
#include "os/sockets/local_socket.h"
#include "probe/guard.h"
#include "probe/shim/shim.h"
#include "probe/stacks/stacks.h"
#include "probe/thread_state.h"
#include "wire/back_ends.h"

namespace wg::probe {
namespace {

constexpr int64_t kConnectTimeoutNs = wire::kConnectTimeoutSeconds * os::kSecondNs;

// At the end of a recording: for the GPU's queues to empty, and for threads to leave the probe.
constexpr int64_t kLongestQueueNs = 30 * os::kSecondNs;
constexpr int64_t kLongestVisitNs = 10 * os::kSecondNs;

std::atomic<bool> tried;
pthread_mutex_t connect_mutex = PTHREAD_MUTEX_INITIALIZER;
uint32_t sessions_so_far = 0;
auto& kept_sessions = *new std::vector<std::shared_ptr<Session>>;  // Under LockInheritedTables.

}  // namespace

Session* Session::Get() noexcept {
  if (!tried.load(std::memory_order_acquire))
    ConnectOnce(std::getenv(wire::kSocketVariable), false);
  return Current();
}

Session* Session::Begin(const char* socket_name) noexcept {
  ConnectOnce(socket_name, true);
  return Current();
}

void Session::ConnectOnce(const char* socket_name, bool late) noexcept {
  const int program_errno = errno;
  pthread_mutex_lock(&connect_mutex);
  if (late ? current == nullptr : !tried) Guarded([&] { current = Connect(socket_name, late); });
  tried = true;
  pthread_mutex_unlock(&connect_mutex);
  errno = program_errno;
}

void Session::End(bool at_once) {
  // Once exit has begun the runtimes are being torn down, and are best left alone.
  const std::vector<Backend*> backends = exiting() ? std::vector<Backend*>() : service_.Backends();
  const int64_t deadline_ns = os::NowNs() + kLongestQueueNs;
  for (Backend* backend : backends) backend->OnEnding();
  if (at_once) capture_.Stop();
  for (Backend* backend : backends) Guarded([&] { backend->AwaitWork(deadline_ns); });
  ended_ = true;
  capture_.Stop();
  stacks::Stop();
  CollectNow();
  for (Backend* backend : backends) Guarded([&] { backend->Detach(); });
  service_.Stop();
  current = nullptr;
  free_after_ns_ = os::NowNs() + kLongestVisitNs;
}

// A thread that is in a long call holds the session through its ThreadState.
void Session::Keep(std::shared_ptr<Session> session) {
  std::vector<std::shared_ptr<Session>> expired;  // Freed once the lock is let go.
  const auto lock = LockInheritedTables();
  for (std::shared_ptr<Session>& kept : kept_sessions) {
    if (kept->free_after_ns_ < os::NowNs()) expired.push_back(std::move(kept));
  }
  std::erase(kept_sessions, nullptr);
  kept_sessions.push_back(std::move(session));
}

Session* Session::Connect(const char* socket_name, bool late) {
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
  const std::shared_ptr<Session> session(new Session(std::move(memory), late));
  Keep(session);
  session->chunks_.header().attachment = wire::Attachment::kAttached;
  for (const wire::BackEnd& back_end : wire::kBackEnds) session->Definitions()->Write(back_end);
  session->SendIdentity();
  session->Definitions()->Write(wire::StartUp{
      .start_ticks =
          session->settings().use_tsc ? start.ticks : static_cast<uint64_t>(start.time_ns),
      .end_ticks = session->Ticks()});
  return session.get();
}

Session::Session(os::Mapping memory, bool began_late)
    : memory_(std::move(memory)),
      chunks_(wire::Ring(memory_.bytes())),
      settings_(chunks_.header().settings),
      pid_(getpid()),
      number_(sessions_so_far++),
      began_late_(began_late),
      definitions_(chunks_, wire::kDefinitionsLane, 0),
      results_(chunks_, wire::kResultsLane, 0),
      capture_(*this, chunks_.header().gate),
      service_(*this, chunks_.header().wakeup) {}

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
