#include "collectives/reader.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>

#include "base/key_map.h"
#include "base/text.h"
#include "collectives/launches.h"
#include "store/format.h"
#include "store/scan.h"

namespace wg::collectives {
namespace {

using store::CollectiveRow;
using store::KernelRow;
using store::kMaxTimeNs;

// A larger size, or a higher rank, is damage.
constexpr int64_t kMostRanks = 1 << 20;
// How far before the last part of a trace the kernels that never finished are looked for.
constexpr int64_t kUnfinishedReachNs = 10'000'000'000;

int64_t SizeOrNull(int64_t bytes) { return bytes >= 0 && bytes < int64_t{1} << 42 ? bytes : kNull; }

// Of two sizes, of which either may be unknown.
int64_t SumOrNull(int64_t left, int64_t right) {
  return left == kNull || right == kNull ? kNull : SizeOrNull(left + right);
}

std::vector<int64_t> ParseRanks(std::string_view text) {
  std::vector<int64_t> ranks;
  while (!text.empty()) {
    const std::string_view word = TakeUntil(text, ',');
    if (std::from_chars(word.begin(), word.end(), ranks.emplace_back()).ec != std::errc())
      return {};
  }
  return ranks;
}

}  // namespace

class TraceReader {
 public:
  TraceReader(Reader& reader, const store::Trace& trace, const Reader::Options& options)
      : reader_(reader), traffic_(reader.traffic_), trace_(trace), options_(options) {}

  void Read() {
    ReadProcesses();
    const bool reads_all = options_.from_ns <= -kMaxTimeNs && options_.to_ns >= kMaxTimeNs &&
                           options_.most_calls == SIZE_MAX;
    if (reads_all) traffic_.calls.reserve(trace_.RowCount(CollectiveRow::kTable));
    ReadKernels();
    ReadHostCalls();
    for (auto& [number, process] : processes_) Describe(process);
    std::map<int64_t, int64_t> users;
    for (const auto& [key, member] : members_) ++users[key[1]];
    for (const auto& [key, member] : members_)
      traffic_.members[member].shares_device = key[1] != kNull && users[key[1]] > 1;
  }

 private:
  struct Process {
    store::ProcessRow row;
    int64_t device = kNull;                                    // Its first.
    std::map<uint32_t, store::CommunicatorRow> communicators;  // By the name's text id.
    std::vector<HostCall> calls;
    std::vector<Launch> launches;
  };

  int64_t Shifted(int64_t time_ns) const {
    return time_ns == kNull ? kNull
                            : std::clamp(time_ns + options_.shift_ns, -kMaxTimeNs, kMaxTimeNs);
  }
  bool IsWanted(int64_t start_ns, int64_t end_ns) const {
    return start_ns <= options_.to_ns && (end_ns == kNull || end_ns >= options_.from_ns);
  }

  void ReadProcesses() {
    for (const auto& run : store::ReadAll<store::RunRow>(trace_))
      end_ns_ = std::max(end_ns_, run.end_ns);
    for (const store::TableSchema& table : store::Tables()) {
      for (const store::Chunk& chunk : trace_.chunks(table.id)) {
        if (chunk.min_ns <= chunk.max_ns) end_ns_ = std::max(end_ns_, chunk.max_ns);
      }
    }
    for (const auto& row : store::ReadAll<store::ProcessRow>(trace_)) {
      processes_[row.process].row = row;
      if (row.rank >= 0 && row.rank < kMostRanks) reader_.ranks_.push_back(row.rank);
    }
    store::Scan<store::CommunicatorRow>(trace_, store::kAllColumns, [&](const auto& row) {
      processes_[row.process].communicators[row.communicator.id] = row;
      if (row.size > 0 && row.size <= kMostRanks)
        reader_.world_size_ = std::max(reader_.world_size_, row.size);
    });
  }

  uint32_t MemberOf(int64_t number, int64_t device) {
    Process& process = processes_[number];
    if (process.device == kNull) process.device = device;
    const auto [found, is_new] = members_.try_emplace(
        {number, device != kNull ? device : process.device}, traffic_.members.size());
    if (!is_new) return found->second;
    const store::ProcessRow& row = process.row;
    traffic_.members.push_back(
        {.source = reader_.sources_,
         .process = number,
         .device = found->first[1],
         .rank = row.rank,
         .pid = row.pid,
         .host = row.host.view,
         .clock = options_.clock != kNone
                      ? options_.clock
                      : clocks_.try_emplace(row.host.id, clocks_.size()).first->second,
         .end_ns = Shifted(row.end_ns != kNull ? row.end_ns : end_ns_)});
    return found->second;
  }

  void ReadKernels() {
    struct Known {
      bool looked_up = false;
      std::optional<Operation> operation;
    };
    std::vector<Known> names(trace_.text_count());
    const size_t name_column = store::ColumnIndex(&KernelRow::name);
    const auto columns = store::Columns(
        &KernelRow::name, &KernelRow::call_start_ns, &KernelRow::start_ns, &KernelRow::end_ns,
        &KernelRow::device, &KernelRow::stream, &KernelRow::process, &KernelRow::thread,
        &KernelRow::graph, &KernelRow::stack, &KernelRow::origin, &KernelRow::untimed,
        &KernelRow::waited_ns);
    store::ChunkReader chunks(trace_);
    std::vector<uint32_t> rows;
    const size_t first_call = traffic_.calls.size();
    const int64_t reach_ns = options_.to_ns >= kMaxTimeNs ? kUnfinishedReachNs : 0;
    for (const store::Chunk& chunk : trace_.chunks(KernelRow::kTable)) {
      if (!chunk.keyed &&
          !IsWanted(chunk.min_ns, chunk.max_ns + std::min(reach_ns, kMaxTimeNs - chunk.max_ns)))
        continue;
      if (traffic_.calls.size() - first_call >= options_.most_calls) break;
      chunks.Load(chunk, store::Columns(&KernelRow::name));
      rows.clear();
      for (uint32_t row = 0; const int64_t name : chunks.column(name_column)) {
        Known& known = names[name];
        if (!known.looked_up) known = {true, OperationOfKernel(trace_.text(name).view)};
        if (known.operation) rows.push_back(row);
        ++row;
      }
      if (rows.empty()) continue;
      chunks.Load(chunk, columns);
      KernelRow kernel;
      for (const uint32_t row : rows) {
        chunks.Fill(row, &kernel);
        AddKernel(kernel, *names[kernel.name.id].operation);
      }
    }
  }

  void AddKernel(const KernelRow& kernel, Operation operation) {
    const bool timed = kernel.start_ns != kNull && kernel.end_ns >= kernel.start_ns;
    const int64_t launch_ns =
        kernel.call_start_ns != kNull ? kernel.call_start_ns : kernel.start_ns;
    const bool unfinished = kernel.untimed == "unfinished";
    if (launch_ns == kNull ||
        !IsWanted(timed ? kernel.start_ns : launch_ns, timed        ? kernel.end_ns
                                                       : unfinished ? kNull
                                                                    : launch_ns)) {
      return;
    }
    Call call{.launch_ns = Shifted(launch_ns),
              .stack = kernel.stack,
              .stream = kernel.stream,
              .member = MemberOf(kernel.process, kernel.device),
              .kernel = kernel.name.id,
              .operation = operation,
              .in_graph = kernel.graph != kNull,
              .guessed = true,
              .unfinished = unfinished};
    if (operation == Operation::kOther) call.kind = store::Checksum(kernel.name.view);
    if (timed) {
      call.start_ns =
          Shifted(kernel.start_ns +
                  std::clamp<int64_t>(kernel.waited_ns, 0, kernel.end_ns - kernel.start_ns));
      call.end_ns = Shifted(kernel.end_ns);
    }
    Launch launch{launch_ns, kernel.thread, static_cast<uint32_t>(traffic_.calls.size()),
                  IsMessage(operation)};
    traffic_.calls.push_back(call);
    if (const store::OriginRow* capture = CaptureOf(kernel)) {
      launch.time_ns = capture->time_ns;
      launch.thread = capture->thread;
      traffic_.calls.back().in_graph = true;
      capture_times_.insert(launch.time_ns);
    } else if (call.in_graph) {
      return;
    } else {
      first_launch_ns_ = std::min(first_launch_ns_, launch_ns);
    }
    processes_[kernel.process].launches.push_back(launch);
  }

  const store::OriginRow* CaptureOf(const KernelRow& kernel) {
    if (kernel.origin == kNull) return nullptr;
    if (!captures_) {
      store::Scan<store::OriginRow>(trace_, store::kAllColumns,
                                    [&, &all = captures_.emplace()](const auto& row) {
                                      if (row.kind == "capture" && row.time_ns != kNull)
                                        all[{row.process, row.origin}] = row;
                                    });
    }
    const auto found = captures_->find({kernel.process, kernel.origin});
    return found != captures_->end() ? &found->second : nullptr;
  }

  bool HoldsCapture(int64_t from_ns, int64_t to_ns) const {
    const auto next = capture_times_.lower_bound(from_ns);
    return next != capture_times_.end() && *next <= to_ns;
  }

  void ReadHostCalls() {
    KeyMap<1, std::optional<Operation>> operations;
    store::ChunkReader chunks(trace_);
    size_t rows = 0;
    const auto is_needed = [&](int64_t start_ns, int64_t end_ns) {
      return IsWanted(start_ns, end_ns >= first_launch_ns_ ? kNull : end_ns) ||
             HoldsCapture(start_ns, end_ns);
    };
    for (const store::Chunk& chunk : trace_.chunks(CollectiveRow::kTable)) {
      if (!chunk.keyed && !is_needed(chunk.min_ns, chunk.max_ns)) continue;
      if (rows / 2 >= options_.most_calls) break;
      rows += chunk.rows;
      store::ScanChunk<CollectiveRow>(
          chunks, chunk, store::kAllColumns, [&](const CollectiveRow& row) {
            const auto [known, is_new] = operations.try_emplace({row.name.id});
            if (is_new) known.value() = OperationNamed(row.name.view);
            const int64_t end_ns = row.end_ns != kNull ? row.end_ns : kMaxTimeNs;
            if (!known->second || row.start_ns == kNull || end_ns < row.start_ns ||
                !is_needed(row.start_ns, end_ns))
              return;
            const HostCall call{row.start_ns,
                                end_ns,
                                row.thread,
                                SizeOrNull(row.bytes),
                                SizeOrNull(row.part_bytes),
                                row.sequence,
                                row.peer,
                                row.stack,
                                row.communicator.id,
                                *known->second};
            Process& process = processes_[row.process];
            process.row.process = row.process;
            if (row.library != "mpi") return process.calls.push_back(call);
            if (IsWanted(call.start_ns, call.end_ns)) AddCall(process, {&call, 1}, true);
          });
    }
  }

  // One that has no kernel.
  void AddCall(Process& process, std::span<const HostCall> calls, bool on_host) {
    const bool ended = calls[0].end_ns != kMaxTimeNs;
    traffic_.calls.push_back({.launch_ns = Shifted(calls[0].start_ns),
                              .start_ns = ended ? Shifted(calls[0].start_ns) : kNull,
                              .end_ns = ended ? Shifted(calls[0].end_ns) : kNull,
                              .member = MemberOf(process.row.process, kNull),
                              .on_host = on_host,
                              .unfinished = !ended});
    Describe(process, traffic_.calls.size() - 1, calls);
  }

  void Describe(Process& process) {
    for (const auto stuck : TieLaunches(process.calls, process.launches))
      AddCall(process, stuck, false);
    for (const Launch& launch : process.launches) {
      if (!launch.carries.empty()) Describe(process, launch.call, launch.carries);
    }
    process.calls = {};
    process.launches = {};
    // A rank belongs to a communicator also before it has used it.
    for (const auto& [name, row] : process.communicators)
      CommunicatorOf(process, name, MemberOf(row.process, kNull));
  }

  uint32_t CommunicatorOf(Process& process, uint32_t name, uint32_t member) {
    if (name == 0) return kNone;
    const auto [joined, is_new_member] = joined_.try_emplace({member, name});
    if (!is_new_member) return joined->second;
    const auto found = process.communicators.find(name);
    const auto row =
        found != process.communicators.end() ? found->second : store::CommunicatorRow();
    // Groups that were split off at once may have one name.
    const auto [entry, is_new] = reader_.communicators_.try_emplace(
        {trace_.text(name).view, row.ranks.view}, traffic_.communicators.size());
    if (is_new)
      traffic_.communicators.push_back({entry->first.first, kNull, ParseRanks(row.ranks.view)});
    Communicator& communicator = traffic_.communicators[entry->second];
    if (row.size > 0 && row.size <= kMostRanks) communicator.size = row.size;
    communicator.members.push_back(member);
    communicator.places.push_back(row.member);
    return joined.value() = entry->second;
  }

  void Describe(Process& process, size_t index, std::span<const HostCall> carried) {
    Call& call = traffic_.calls[index];
    const HostCall& first = carried[0];
    call.guessed = false;
    call.thread = first.thread;
    call.operation = first.operation;
    call.communicator = CommunicatorOf(process, first.communicator, call.member);
    if (first.stack != kNull) call.stack = first.stack;
    if (std::ranges::all_of(carried, IsMessage, &HostCall::operation))
      return DescribeMessages(index, carried);
    call.sequence = call.in_graph ? kNull : first.sequence;
    call.bytes = call.part_bytes = 0;
    for (const HostCall& each : carried) {
      const bool alike = each.operation == first.operation;
      call.bytes = SumOrNull(call.bytes, alike ? each.bytes : kNull);
      call.part_bytes = SumOrNull(call.part_bytes, alike ? each.part_bytes : kNull);
    }
  }

  void DescribeMessages(size_t index, std::span<const HostCall> carried) {
    Call& call = traffic_.calls[index];
    int64_t sent = 0, received = 0, sends = 0, receives = 0;
    std::set<int64_t> peers;
    for (const HostCall& each : carried) {
      const bool is_send = each.operation == Operation::kSend;
      ++(is_send ? sends : receives);
      (is_send ? sent : received) = SumOrNull(is_send ? sent : received, each.bytes);
      peers.insert(each.peer);
    }
    call.bytes = std::max(sent, received);
    if (sent == kNull || received == kNull) call.bytes = kNull;
    if (sends > 0 && receives > 0) call.operation = Operation::kSendRecv;
    const int64_t size =
        call.communicator != kNone ? traffic_.communicators[call.communicator].size : kNull;
    // Before NCCL had an all-to-all, it was a message to each rank and one from each.
    if (size > 1 && sends == size && receives == size && std::ssize(peers) == size) {
      call.operation = Operation::kAllToAll;
      call.bytes = sent;
      return;
    }
    if (call.communicator == kNone || peers.contains(kNull)) return;
    call.has_messages = true;
    for (const HostCall& each : carried) {
      traffic_.messages.push_back({static_cast<uint32_t>(index), each.operation == Operation::kSend,
                                   each.peer, each.bytes, call.in_graph ? kNull : each.sequence});
    }
  }

  Reader& reader_;
  Traffic& traffic_;
  const store::Trace& trace_;
  const Reader::Options& options_;
  int64_t end_ns_ = kNull;
  int64_t first_launch_ns_ = kMaxTimeNs;  // A kernel may have queued since long before the span.
  std::map<int64_t, Process> processes_;
  KeyMap<2, uint32_t> members_;          // By process and device.
  KeyMap<2, uint32_t> joined_;           // By member and the communicator's name.
  std::map<uint32_t, uint32_t> clocks_;  // By the host's name.
  std::optional<KeyMap<2, store::OriginRow>> captures_;
  std::set<int64_t> capture_times_;
};

bool MayCommunicate(const store::Trace& trace) {
  if (trace.RowCount(CollectiveRow::kTable) > 0) return true;
  for (uint32_t text = 1; text < trace.text_count(); ++text) {
    if (IsCommunication(trace.text(text).view)) return true;
  }
  return false;
}

void Reader::Add(const store::Trace& trace, const Options& options) {
  TraceReader(*this, trace, options).Read();
  ++sources_;
}

Traffic Reader::Finish() {
  for (uint32_t index = 0; const Call& call : traffic_.calls)
    traffic_.members[call.member].calls.push_back(index++);
  for (Member& member : traffic_.members) {
    std::ranges::stable_sort(member.calls, {}, [&](uint32_t index) {
      return std::pair(traffic_.calls[index].launch_ns, traffic_.calls[index].start_ns);
    });
  }
  if (!ranks_.empty()) {
    std::vector<bool> present(std::max(world_size_, std::ranges::max(ranks_) + 1));
    for (const int64_t rank : ranks_) present[rank] = true;
    for (size_t rank = 0; rank < present.size(); ++rank) {
      if (!present[rank]) traffic_.missing_ranks.push_back(static_cast<int64_t>(rank));
    }
  }
  traffic_.CompleteSizes();
  return std::move(traffic_);
}

}  // namespace wg::collectives
