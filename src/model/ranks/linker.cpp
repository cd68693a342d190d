#include "model/ranks/linker.h"

#include <algorithm>

namespace wg::model {
namespace {

using collectives::Call;

// Where a call is in the model.
struct Location {
  uint32_t process = kNone;
  uint32_t index = kNone;
  uint32_t piece = 0;
  bool is_linked = false;
};

std::vector<Location> Locate(const collectives::Traffic& traffic, const Model& model) {
  std::map<int64_t, std::vector<const collectives::Member*>> members;  // By process.
  for (const collectives::Member& member : traffic.members)
    members[member.process].push_back(&member);
  std::map<int64_t, std::vector<uint32_t>> parts;  // A sample has a process once in each piece.
  for (uint32_t number = 0; number < model.processes.size(); ++number)
    parts[model.processes[number].number].push_back(number);
  std::vector<Location> locations(traffic.calls.size());
  std::vector<bool> communicates(model.selection.trace().text_count());
  KeyMap<3, uint32_t> own;  // The calls of one process, by kernel, end and stream.
  const auto locate_in = [&](uint32_t number) {
    const Process& process = model.processes[number];
    const auto piece = static_cast<uint32_t>(std::ranges::upper_bound(model.pieces, number) -
                                             model.pieces.begin());
    const auto note = [&](const Key<3>& key, uint32_t index) {
      if (const auto found = own.find(key); found != own.end())
        locations[found->second] = {number, index, piece};
    };
    for (uint32_t index = 0; index < process.called_tasks; ++index) {
      const Task& task = process.tasks[index];
      if (communicates[task.name])
        note({task.name, task.end_ns, process.streams[task.stream].id}, index);
    }
    for (const NotableCall& notable : process.notable_calls) {
      const ApiCall& call = process.calls[notable.call];
      if (call.of_mpi) note({0, call.end_ns, kNull}, notable.call);
    }
  };
  for (const auto& [process, numbers] : parts) {
    own.clear();
    for (const collectives::Member* member : members[process]) {
      for (const uint32_t index : member->calls) {
        const Call& call = traffic.calls[index];
        if (!call.timed()) continue;
        communicates[call.kernel] = true;
        own[{call.kernel, call.end_ns, call.stream}] = index;
      }
    }
    std::ranges::for_each(numbers, locate_in);
  }
  return locations;
}

class RankLinker {
 public:
  RankLinker(const RankStretch& stretch, Model& model)
      : stretch_(stretch),
        traffic_(stretch.traffic),
        model_(model),
        locations_(Locate(traffic_, model)) {}

  void Run() {
    std::vector<uint32_t> present;
    if (model_.pieces.empty()) model_.seats.reserve(traffic_.met.size());
    for (const collectives::Meeting& meeting : traffic_.meetings) {
      const auto met = traffic_.CallsOf(meeting);
      if (!stretch_.Owns(traffic_.calls[met[0]])) continue;
      present.clear();
      for (const uint32_t index : met) {
        const Location& location = locations_[index];
        if (location.process != kNone &&
            (present.empty() || location.piece == locations_[present[0]].piece))
          present.push_back(index);
      }
      if (present.size() >= 2) Link(meeting, present);
    }
    for (uint32_t index = 0; index < traffic_.calls.size(); ++index) {
      if (locations_[index].process != kNone && !locations_[index].is_linked &&
          stretch_.Owns(traffic_.calls[index]))
        AddLink(index, kNone, kNone, kNull);
    }
  }

 private:
  int64_t StartOf(uint32_t index) const { return traffic_.calls[index].common_start_ns(); }

  void Link(const collectives::Meeting& meeting, std::vector<uint32_t>& present) {
    const auto start_of = [&](uint32_t index) { return StartOf(index); };
    std::ranges::sort(present, {}, start_of);
    const Call& first = traffic_.calls[present[0]];
    const auto is_lone = [&](uint32_t index) {
      return traffic_.calls[index].operation != collectives::Operation::kSendRecv;
    };
    const bool hands_over = meeting.is_message && std::ranges::any_of(present, is_lone);
    const bool needs_all = NeedsAll(first.operation);
    const auto saw_all = [&](uint32_t index) {
      return traffic_.calls[index].seen_until_ns() >= StartOf(present.back());
    };
    if (needs_all || std::ranges::all_of(present, saw_all)) {
      // Older versions of NCCL run every operation in the kernel for messages.
      const bool alike = needs_all || (!meeting.is_message && IsMessage(first.operation));
      return AddMeeting(present, present.size(), alike ? GroupOf(first.communicator) : 0,
                        hands_over);
    }
    // Each waits only for the last that it saw, and a receiver for its sender.
    for (const uint32_t index : present) {
      const auto seen =
          std::ranges::upper_bound(present, traffic_.calls[index].seen_until_ns(), {}, start_of);
      const auto other = seen[-1] != index            ? seen - 1
                         : seen - present.begin() > 1 ? seen - 2
                                                      : present.end();
      if (other != present.end()) AddMeeting(std::array{index, *other}, 1, 0, hands_over);
    }
  }

  // The first `waiting` of them wait.
  void AddMeeting(std::span<const uint32_t> calls, size_t waiting, int64_t group, bool hands_over) {
    const auto meeting = static_cast<uint32_t>(model_.meetings.size());
    model_.meetings.push_back({static_cast<uint32_t>(model_.seats.size()),
                               static_cast<uint32_t>(calls.size()), group, hands_over});
    int64_t last_ns = -kNever;
    for (const uint32_t index : calls) last_ns = std::max(last_ns, StartOf(index));
    for (size_t i = 0; i < calls.size(); ++i) {
      AddLink(calls[i], meeting, static_cast<uint32_t>(model_.seats.size()),
              i < waiting ? last_ns : kNull);
      const Location& location = locations_[calls[i]];
      model_.seats.push_back(
          {location.process, location.index, traffic_.calls[calls[i]].on_host, StartOf(calls[i])});
    }
  }

  void AddLink(uint32_t index, uint32_t meeting, uint32_t seat, int64_t waits_until_ns) {
    const Call& call = traffic_.calls[index];
    Process& process = model_.processes[locations_[index].process];
    const bool waits = waits_until_ns != kNull;
    locations_[index].is_linked = true;
    (call.on_host ? process.call_links : process.task_links)
        .push_back({locations_[index].index, meeting, seat, waits,
                    static_cast<float>(traffic_.BusBytes(call)), call.offset_ns,
                    waits ? std::min(waits_until_ns - StartOf(index), call.duration_ns()) : 0,
                    call.transfer_ns()});
  }

  // The same in every stretch.
  int64_t GroupOf(uint32_t communicator) {
    const auto [found, is_new] = groups_.try_emplace({communicator});
    if (!is_new || communicator == kNone) return found->second;
    uint64_t sum = std::hash<std::string_view>()(traffic_.communicators[communicator].name);
    for (const uint32_t member : traffic_.communicators[communicator].members)
      sum += KeyHash()(Key<2>{traffic_.members[member].process, 1});
    return found.value() = static_cast<int64_t>(sum >> 1 | 1);
  }

  const RankStretch& stretch_;
  const collectives::Traffic& traffic_;
  Model& model_;
  std::vector<Location> locations_;
  KeyMap<1, int64_t> groups_;
};

// A task's first link gets its longest wait. One with no meeting stays only if it is the only one.
void Tidy(std::vector<RankLink>& links) {
  std::ranges::sort(links, {},
                    [](const RankLink& link) { return std::pair(link.index, link.meeting); });
  std::vector<RankLink> kept;
  for (size_t first = 0; const RankLink& link : links) {
    if (kept.empty() || kept.back().index != link.index) {
      first = kept.size();
    } else if (link.meeting == kNone) {
      continue;
    }
    kept.push_back(link);
    kept[first].wait_ns = std::max(kept[first].wait_ns, link.wait_ns);
  }
  links = std::move(kept);
}

}  // namespace

void LinkRanks(const RankStretch& stretch, Model& model) { RankLinker(stretch, model).Run(); }

void FinishRankLinks(Model& model) {
  for (Process& process : model.processes) {
    Tidy(process.task_links);
    Tidy(process.call_links);
    for (uint32_t last = kNone; const RankLink& link : process.task_links) {
      if (std::exchange(last, link.index) != link.index)
        process.streams[process.tasks[link.index].stream].busy_ns -= link.wait_ns;
    }
  }
}

}  // namespace wg::model
