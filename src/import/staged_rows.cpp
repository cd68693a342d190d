#include "import/staged_rows.h"

#include <map>
#include <unordered_map>
#include <vector>

#include "import/lost_launches.h"
#include "nvidia/occupancy.h"
#include "store/call_role.h"

namespace wg::import {
namespace {

using namespace store;  // NOLINT: this file is little but rows.

constexpr Problem kNoCall{
    "info", "no_call",
    "The source lacks the calls that launched some GPU work, which therefore lies in no range. "
    "Usually it was launched before profiling began."};
constexpr Problem kNoCalls{
    "info", "no_call",
    "The source has no API calls, so its GPU work lies in no range and idle time has no known "
    "cause. With rocprofv3, pass --runtime-trace; with unitrace, --chrome-call-logging."};
constexpr Problem kAmbiguousCall{
    "warning", "ambiguous_call",
    "Several processes in one file use the same correlation ids, so work was given to the latest "
    "call before it. Open the ranks' own files together instead of a merged one."};
constexpr Problem kBeforeCall{
    "info", "before_call",
    "GPU work seems to start before the call that launched it, because the source's GPU and host "
    "clocks disagree. Its times are kept as they are."};
constexpr Problem kLostLaunches{
    "warning", "no_kernel",
    "Launches have no kernel in the source, so the GPU's time after them counts as unobserved. The "
    "other tool dropped those records, stopped before the kernels ran, or could not trace the "
    "GPU."};
constexpr Problem kNoGpuWork{
    "warning", "no_gpu_work",
    "No event in the source is marked as GPU work or as a launch. In PyTorch, profile with "
    "ProfilerActivity.CUDA; in Nsight Systems, trace `cuda`; in rocprofv3, pass --runtime-trace."};

// The kind of sync that a call is, if any.
std::string_view HostWaitOf(CallRole role) {
  switch (role) {
    case CallRole::kDeviceSync: return "device";
    case CallRole::kStreamSync: return "stream";
    case CallRole::kEventSync: return "event";
    default: return {};
  }
}

// Other tools store no occupancy. It stays null unless the source gives all that it depends on.
void SetOccupancy(const DeviceRow& device, KernelRow& kernel) {
  const auto within = [](int64_t value, int64_t low, int64_t high) {
    return value >= low && value <= high;
  };
  constexpr int64_t kMost = 1 << 20;
  const bool has_parts =
      within(kernel.static_shared_bytes, 0, kMost) && within(kernel.dynamic_shared_bytes, 0, kMost);
  const int64_t shared_bytes =
      has_parts ? kernel.static_shared_bytes + kernel.dynamic_shared_bytes : kernel.shared_bytes;
  // How many clusters fit is known only to the driver.
  if (device.api != "cuda" || kernel.cluster_x > 1 || kernel.cluster_y > 1 ||
      kernel.cluster_z > 1 || !within(device.threads_per_sm, 1024, 4096) ||
      !within(device.shared_bytes_per_sm, 1, kMost) || !within(shared_bytes, 0, kMost) ||
      !within(kernel.registers, 1, 255)) {
    return;
  }
  nvidia::BlockNeeds needs{.threads = 1,
                           .registers_per_thread = static_cast<uint32_t>(kernel.registers),
                           .dynamic_shared_bytes = static_cast<uint32_t>(shared_bytes)};
  for (const int64_t size : {kernel.block_x, kernel.block_y, kernel.block_z}) {
    needs.threads *= within(size, 1, 1024) ? size : 0;
  }
  const auto limits = nvidia::UsualLimits(device.compute_major, device.compute_minor,
                                          device.threads_per_sm, device.shared_bytes_per_sm);
  if (const auto occupancy = nvidia::TheoreticalOccupancy(limits, needs)) {
    kernel.occupancy = occupancy->share;
    kernel.occupancy_limit = occupancy->limit;
  }
}

class StagedWriter {
 public:
  StagedWriter(StagedRows& staged, Roster& roster, Notes& notes, RowSink& sink)
      : staged_(staged), roster_(roster), notes_(notes), sink_(sink) {}

  void Write() {
    WriteCalls();
    std::apply([&](auto&... spools) { (WriteCaused(spools), ...); }, staged_.caused);
    WriteUndescribedWaits();
    std::apply([&](auto&... spools) { (WritePlain(spools), ...); }, staged_.plain);
    if (roster_.has_own_run()) return;
    staged_.session_ns.ForEach([&](int64_t time_ns) {
      if (staged_.times.Allow(time_ns)) roster_.UseTime(time_ns);
    });
    if (staged_.times.Allow(staged_.cut_off_ns)) {
      sink_.Add(UnobservedRow{roster_.NumberOf(kNull), staged_.cut_off_ns, kNull, "lost records"});
    }
    const int64_t lost = lost_launches_.Write(sink_, staged_.hides_captures);
    if (!saw_work_ && notes_.has_unread()) return notes_.CountUnread();
    for (int64_t i = 0; i < lost; ++i) notes_.Count(kLostLaunches);
    if (!saw_work_ && lost == 0) notes_.Count(kNoGpuWork);
  }

 private:
  struct OpenCall {
    int64_t start_ns;
    int64_t end_ns;
  };

  struct Thread {
    std::vector<OpenCall> open;
    JoinedCall outermost;
  };

  // Now that all rows are known. False if this one is left out.
  template <class Row>
  bool Settle(Row& row) {
    if constexpr (WorkRow<Row>) {
      if (row.start_ns != kNull) CheckTimes(row, staged_.times, notes_);
    } else if (!CheckTimes(row, staged_.times, notes_)) {
      return false;
    }
    for (const ColumnSchema& column : SchemaOf(Row::kTable).columns) {
      // The times of work may yet prove wrong, beside those of its call.
      if (column.kind == CellKind::kTime && !WorkRow<Row>)
        roster_.UseTime(column.In<int64_t>(&row));
      if (column.kind != CellKind::kDevice) continue;
      column.In<int64_t>(&row) = roster_.NumberOfDevice(column.In<int64_t>(&row));
    }
    return true;
  }

  void WriteCalls() {
    if (staged_.backward.FindAutogradThreads(roster_)) {
      staged_.calls.ForEach([&](const StagedCall& call) { staged_.backward.Compare(call.row); });
    }
    std::map<std::pair<int64_t, int64_t>, Thread> threads;
    staged_.calls.ForEach([&](const StagedCall& staged) {
      CallRow call = staged.row;
      if (!Settle(call)) return;
      Thread& thread = threads[{call.process, call.thread}];
      call.depth = Nest(call, thread.open);
      const bool is_worker = staged.caller != kNull;
      const int64_t caller = is_worker ? staged.caller : staged_.backward.CallerOf(call, notes_);
      call.process = roster_.NumberOf(call.process);
      const CallRole role = RoleOf(call.name.view);
      call.role = WordFor(role);
      sink_.Add(call);
      staged_.origins.Add(call, caller, is_worker ? "worker" : "backward");
      JoinedCall joined{staged.key,  call.start_ns,  call.end_ns,    call.process,
                        call.thread, call.name.view, staged.details, call.correlation};
      if (call.depth == 0) {
        thread.outermost = joined;
        lost_launches_.OnCall(staged.key, call);
        if (!HostWaitOf(role).empty()) waits_.Add(joined);
      } else if (call.name.view.starts_with("hsa_") && thread.outermost.correlation != kNull) {
        // With HSA traced, a kernel has the id of the innermost call that HIP made to launch it.
        joined = thread.outermost;
        joined.key = staged.key;
      }
      if (call.correlation != kNull) calls_.Add(joined);
    });
  }

  static int64_t Nest(const CallRow& call, std::vector<OpenCall>& stack) {
    while (!stack.empty() &&
           (stack.back().end_ns <= call.start_ns || stack.back().end_ns < call.end_ns)) {
      stack.pop_back();
    }
    // In whole microseconds, a quick call can share its start with the next one.
    if (!stack.empty() && stack.back().start_ns == call.start_ns && call.api != "driver") {
      return std::ssize(stack) - 1;
    }
    stack.push_back({call.start_ns, call.end_ns});
    return std::ssize(stack) - 1;
  }

  template <class Row>
  void WriteCaused(StagedRows::CausedSpool<Row>& spool) {
    if (spool.empty()) return;
    CallFinder finder(calls_);
    std::vector<Row> replay;
    spool.ForEach([&](const Caused<Row>& caused) {
      Row row = caused.row;
      if (!Settle(row)) return;
      const JoinedCall* call = finder.Find(caused.key, caused.time_ns());
      row.process =
          call != nullptr ? call->process : roster_.NumberOf(row.process, caused.key.scope);
      if (call != nullptr)
        std::tie(row.thread, row.correlation) = std::tie(call->thread, call->correlation);
      if (WorkRow<Row> && call != nullptr && finder.ambiguous()) notes_.Count(kAmbiguousCall);
      Complete(row, caused.key, call);
      if constexpr (WorkRow<Row>) WriteOrHold(row, replay);
    });
    if constexpr (WorkRow<Row>) WriteReplay(replay);
  }

  // The work of a graph launch is held until all of it is known, to match it with a capture.
  template <WorkRow Row>
  void WriteOrHold(const Row& work, std::vector<Row>& replay) {
    const auto launch_of = [](const Row& row) {
      return std::tuple(row.process, row.correlation, row.call_start_ns);
    };
    if (!replay.empty() && launch_of(replay[0]) != launch_of(work)) WriteReplay(replay);
    if (staged_.origins.MayBeReplay(work)) {
      replay.push_back(work);
    } else {
      WriteWork(work);
    }
  }

  template <WorkRow Row>
  void WriteReplay(std::vector<Row>& replay) {
    if (!replay.empty()) staged_.origins.TieReplay(std::span(replay), notes_);
    for (const Row& work : replay) WriteWork(work);
    replay.clear();
  }

  void WriteWork(WorkRow auto work) {
    work.origin =
        staged_.origins.Settle(work.origin, work.process, work.thread, work.call_start_ns, sink_);
    sink_.Add(work);
  }

  template <WorkRow Row>
  void Complete(Row& work, const JoinKey& key, const JoinedCall* call) {
    constexpr int64_t kSecond = 1'000'000'000;
    saw_work_ = true;
    // CUPTI stamps work 0 when it has no room for the times.
    if (work.start_ns == 0 && call != nullptr && call->start_ns > kSecond) SetUntimed(work, notes_);
    if (call != nullptr) {
      work.call = call->name;
      work.call_start_ns = call->start_ns;
      if (work.start_ns != kNull && work.start_ns < call->start_ns) notes_.Count(kBeforeCall);
      if (call->details != nullptr) TakeDetails(*call->details, work);
    } else if (work.origin == kNull && work.start_ns != kNull) {
      notes_.Count(staged_.calls.empty() ? kNoCalls : kNoCall);
    }
    if constexpr (std::is_same_v<Row, KernelRow>) {
      const auto device = roster_.devices.find(work.device);
      if (device != roster_.devices.end()) SetOccupancy(device->second, work);
    }
    lost_launches_.OnWork({key.scope, work.correlation}, work.start_ns);
    roster_.UseTime(work.start_ns);
    roster_.UseTime(work.end_ns);
  }

  template <class Row>
  static void TakeDetails(const CallDetails& details, Row& work) {
    if constexpr (requires { work.bytes; }) {
      if (work.bytes == kNull) work.bytes = details.bytes;
    } else if constexpr (std::is_same_v<Row, KernelRow>) {
      if (work.grid_x != kNull) return;
      std::tie(work.grid_x, work.grid_y, work.grid_z) = std::tuple_cat(details.grid);
      std::tie(work.block_x, work.block_y, work.block_z) = std::tuple_cat(details.block);
      work.dynamic_shared_bytes = details.shared_bytes;
    }
  }

  void Complete(AllocationRow& allocation, const JoinKey& /*key*/, const JoinedCall* call) {
    if (call != nullptr) allocation.call = call->name;
    sink_.Add(allocation);
  }

  // One that was read off its kernel has that kernel's start, until its call is known.
  void Complete(CollectiveRow& collective, const JoinKey& /*key*/, const JoinedCall* call) {
    if (call != nullptr) {
      collective.start_ns = call->start_ns;
      collective.end_ns = std::max(call->start_ns, call->end_ns);
    }
    sink_.Add(collective);
  }

  void Complete(SyncRow& sync, const JoinKey& key, const JoinedCall* call) {
    if (call != nullptr) {
      // CUPTI reports a poll as a wait.
      const CallRole role = RoleOf(call->name);
      if (role == CallRole::kStreamPoll || role == CallRole::kEventPoll) return;
      sync.start_ns = call->start_ns;
      sync.end_ns = call->end_ns;
      described_.Add({.key = key, .start_ns = call->start_ns});
    }
    if (sync.kind == "record") {
      // A source that names records only in their waits names one again for each wait.
      if (key.correlation != kNull && key == last_record_) return;
      last_record_ = key;
    }
    if (sync.start_ns != kNull) {
      sink_.Add(sync);
    } else {
      notes_.LeftOut("syncs and event records that have neither a time nor a call");
    }
  }

  // Most sources have no records of syncs, but a call's role tells its kind.
  void WriteUndescribedWaits() {
    JoinedCalls::Reader described(described_);
    waits_.ForEach([&](const JoinedCall& call) {
      const ByJoinKey key_of;
      while (described.Peek() != nullptr && key_of(*described.Peek()) < key_of(call))
        described.Pop();
      if (described.Peek() != nullptr && key_of(*described.Peek()) == key_of(call)) return;
      sink_.Add(SyncRow{.kind = HostWaitOf(RoleOf(call.name)),
                        .start_ns = call.start_ns,
                        .end_ns = call.end_ns,
                        .device = roster_.OnlyDevice(),
                        .process = call.process,
                        .thread = call.thread,
                        .correlation = call.key.correlation});
    });
  }

  template <class Row>
  void WritePlain(Spool<Row>& spool) {
    spool.ForEach([&](Row row) {
      if (!Settle(row)) return;
      const bool global = std::is_same_v<Row, MarkRow> && row.process == kNull;
      if (!global) row.process = roster_.NumberOf(row.process);
      sink_.Add(row);
    });
  }

  CallRole RoleOf(std::string_view call) {
    const auto [known, is_new] = roles_.try_emplace(call);
    if (is_new) known->second = RoleOfCall(call);
    return known->second;
  }

  StagedRows& staged_;
  Roster& roster_;
  Notes& notes_;
  RowSink& sink_;
  std::unordered_map<std::string_view, CallRole> roles_;  // By name.
  JoinedCalls calls_;
  JoinedCalls waits_;      // The calls that block the host.
  JoinedCalls described_;  // Those that have a sync record.
  JoinKey last_record_{kNull, kNull};
  LostLaunches lost_launches_;
  bool saw_work_ = false;
};

}  // namespace

void WriteStagedRows(StagedRows& staged, Roster& roster, Notes& notes, RowSink& sink) {
  StagedWriter(staged, roster, notes, sink).Write();
}

}  // namespace wg::import
