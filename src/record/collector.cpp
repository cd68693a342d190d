#include "record/collector.h"

#include <algorithm>

#include "base/error.h"
#include "os/limits.h"
#include "record/stored_command.h"

namespace wg::record {
namespace {

// So that a stream of new processes cannot keep the rings from being drained.
constexpr int kMostAcceptedAtOnce = 256;
constexpr int64_t kHeartbeatPeriodNs = 10 * os::kMillisecondNs;

constexpr Problem kGaveUp{
    kError, "recorder_too_slow",
    "These processes are not recorded: each waited five seconds for the recorder, and ran on "
    "without it. The recorder was stopped, short of CPU time or memory, or waiting to write."};
constexpr Problem kStatic{
    kWarning, "static_executable",
    "These processes are statically linked, so the probe cannot run in them, and their ranges, "
    "marks and GPU work are missing. Link them without -static."};
constexpr Problem kMemorySanitizer{
    kWarning, "memory_sanitizer",
    "These processes are built with MemorySanitizer, which would take the probe's memory for "
    "uninitialized, so their ranges, marks and GPU work are missing. Trace a build without it."};
constexpr Problem kCoreNotLoaded{
    kError, "probe_not_loaded",
    "These processes are not recorded: they could not load libwarpglass_core.so. Check that they "
    "can read it, and that `ulimit -v` leaves room for it."};
constexpr Problem kAlreadyRecorded{
    kError, "already_recorded",
    "These processes are not recorded: another recording of them was going on, and is left alone."};
constexpr Problem kNoRoom{
    kError, "no_room_for_probe",
    "These processes are not recorded: they had no free file descriptor or too little address "
    "space for the probe, or were killed as it started. Raise `ulimit -n` or `ulimit -v`."};
constexpr Problem kOtherUser{
    kError, "other_user",
    "A process of another user asked to be recorded, and was refused. Run warpglass as the user "
    "that the program runs as."};

bool Attached(const Collector::Process& process) {
  return process.ring->header().attachment == wire::Attachment::kAttached;
}

// Null if nothing of the process is missing.
const Problem* WhyUnrecorded(const Collector::Process& process) {
  if (!process.ring) return nullptr;
  switch (process.ring->header().attachment) {
    case wire::Attachment::kNone: return process.if_silent;
    case wire::Attachment::kStatic: return &kStatic;
    case wire::Attachment::kMemorySanitizer: return &kMemorySanitizer;
    case wire::Attachment::kCoreNotLoaded: return &kCoreNotLoaded;
    case wire::Attachment::kAlreadyRecorded: return &kAlreadyRecorded;
    default: return nullptr;
  }
}

}  // namespace

Collector::Collector(os::Listener listener, const wire::Settings& settings, Feed& feed,
                     Diagnostics& diagnostics, pid_t target, bool keep_arguments)
    : listener_(std::move(listener)),
      settings_(settings),
      feed_(feed),
      diagnostics_(diagnostics),
      target_(target),
      keep_arguments_(keep_arguments) {
  Describe(Add(target));
}

void Collector::SetGate(uint32_t counter) {
  if (std::exchange(gate_, counter) == counter) return;
  for (Process& process : processes_) {
    if (!process.ring) continue;
    process.ring->header().gate = counter;
    process.ring->header().wakeup.Send();
  }
}

void Collector::AskToLeave() {
  asked_to_leave_ = true;
  for (Process& process : processes_) {
    if (process.ring) process.ring->header().asked_to_leave = true;
  }
}

void Collector::Heartbeat() {
  const int64_t now_ns = os::NowNs();
  if (now_ns - heartbeat_ns_ < kHeartbeatPeriodNs) return;  // There may be thousands to tell.
  heartbeat_ns_ = now_ns;
  for (Process& process : processes_) {
    if (process.ring) process.ring->header().heartbeat_ns = now_ns;
  }
}

void Collector::Accept() {
  for (int count = 0; count < kMostAcceptedAtOnce; ++count) {
    const int64_t before_ns = os::NowNs();
    const auto peer = listener_.Accept();
    if (!peer) {
      nobody_waited_ns_ = before_ns;
      return;
    }
    if (expected_.erase(peer->pid) > 0 || peer->trusted) {
      Attach(*peer);
    } else {
      diagnostics_.Count(kOtherUser);
    }
  }
}

// A ring takes address space in the process and here, even where it takes no memory. Under `ulimit
// -v` it gets a small part of the process's, and a shrinking part of ours.
size_t Collector::RingBytesFor(pid_t pid) const {
  const uint64_t share = std::min(os::SoftLimit(RLIMIT_AS, pid) / 64,
                                  os::SoftLimit(RLIMIT_AS) / 16 / (processes_.size() + 1));
  return std::min(std::clamp(share, wire::kSmallestRingBytes, wire::kRingBytes),
                  os::SoftLimit(RLIMIT_FSIZE));
}

void Collector::Attach(const os::Peer& peer) {
  os::Descriptor shared;
  os::Mapping memory;
  try {
    const size_t bytes = RingBytesFor(peer.pid);
    if (bytes < wire::kSmallestRingBytes)
      throw Error("`ulimit -f` leaves no room for shared memory.");
    shared = os::CreateSharedMemory(bytes);
    memory = os::Mapping(shared);
  } catch (const Error& error) {
    diagnostics_.Count(
        {kError, "no_shared_memory", fmt::format("A process is not recorded: {}", error.what())});
    return;
  }

  auto known = std::ranges::find(processes_, peer.pid,
                                 [](const Process& process) { return process.watch.pid(); });
  if (known != processes_.end() && known->ring) {  // It has called exec, or its id was given again.
    Drain(*known);
    End(*known, known->watch.Ended() ? std::nullopt : std::optional(wire::Ending::kExec));
    processes_.erase(known);
    known = processes_.end();
  }
  Process& process = known != processes_.end() ? *known : Add(peer.pid);
  process.memory = std::move(memory);
  process.ring.emplace(wire::Ring(process.memory.bytes()), settings_);
  process.ring->header().gate = gate_;
  process.ring->header().asked_to_leave = asked_to_leave_;
  process.ring->header().heartbeat_ns = os::NowNs();
  Describe(process);  // It waits for our answer, so it is still there to be looked at.
  const bool sent = os::SendDescriptor(peer, shared);
  // One that hung up in good time was killed, and has lost nothing.
  process.if_silent = IsLate() ? &kGaveUp : sent ? &kNoRoom : nullptr;
}

Collector::Process& Collector::Add(pid_t pid) {
  return processes_.emplace_back(Process{next_number_++, os::ProcessWatch(pid)});
}

void Collector::Describe(const Process& process) {
  const pid_t pid = process.watch.pid();
  const os::TaskStatus status = os::StatusOfProcess(pid).value_or(os::TaskStatus{});
  feed_.OnProcess(process.number, {pid, status.parent, StoredProcessName(pid, status.name),
                                   StoredCommandOf(pid, keep_arguments_)});
}

size_t Collector::Drain() {
  size_t bytes = 0;
  for (auto process = processes_.begin(); process != processes_.end();) {
    const bool is_target = process->watch.pid() == target_;
    // Asked before the drain, which then cannot miss its last records.
    const bool ended = (!is_target || target_released_) && process->watch.Ended();
    bytes += Drain(*process);
    if (ended) End(*process, is_target ? target_ending_ : std::nullopt);
    process = ended ? processes_.erase(process) : std::next(process);
  }
  return bytes;
}

size_t Collector::Drain(Process& process) {
  if (!process.ring) return 0;
  const uint64_t before_ticks = os::ReadTicks(settings_.use_tsc);
  bool clock_read = false;
  const size_t bytes = process.ring->Drain([&](const wire::Slice& slice) {
    if (!std::exchange(clock_read, true)) feed_.OnClock(os::ReadClocks(settings_.use_tsc));
    feed_.OnSlice(process.number, slice);
    Heartbeat();
  });
  const wire::RingHeader& header = process.ring->header();
  feed_.OnDrained(process.number, {before_ticks, header.dropped_records, header.stalled_ns});
  return bytes;
}

void Collector::End(const Process& process, std::optional<wire::Ending> known) {
  ReportIfNotAttached(process);
  // With no probe in it to say how it ends, a process must not be taken to have crashed.
  const wire::Ending said = !process.ring       ? wire::Ending::kNone
                            : Attached(process) ? process.ring->header().ending.load()
                                                : wire::Ending::kUnknown;
  const bool told = said == wire::Ending::kExit || said == wire::Ending::kUnknown;
  feed_.OnProcessEnd(process.number, said == wire::Ending::kExec
                                         ? said
                                         : known.value_or(told ? said : wire::Ending::kNone));
}

void Collector::ReportIfNotAttached(const Process& process) {
  if (const Problem* problem = WhyUnrecorded(process)) diagnostics_.Count(*problem, process.number);
}

void Collector::Finish() {
  for (Process& process : processes_) {
    ReportIfNotAttached(process);
    // The probe keeps its mapping for a while, and the job would be charged for the pages.
    if (process.ring && process.ring->header().visit == wire::Visit::kLeft)
      process.memory.Discard();
  }
  while (IsLate() && listener_.Accept()) diagnostics_.Count(kGaveUp);
}

// Whether a process in the listener's queue may have given up.
bool Collector::IsLate() const {
  return os::NowNs() - nobody_waited_ns_ >= wire::kConnectTimeoutSeconds * os::kSecondNs;
}

void Collector::ReleaseTarget(std::optional<wire::Ending> ending) {
  target_released_ = true;
  target_ending_ = ending;
}

}  // namespace wg::record
