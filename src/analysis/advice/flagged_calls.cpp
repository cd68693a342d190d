#include "analysis/advice/flagged_calls.h"

#include <fmt/core.h>

#include <algorithm>

namespace wg::analysis::explain {
namespace {

constexpr int kFewestRounds = 3;

}  // namespace

void FlaggedCalls::Add(size_t process, const NotableCall& notable, PlaceId place, TimeSpan span) {
  all_.push_back({static_cast<uint32_t>(process), notable, place, span});
}

void FlaggedCalls::Add(size_t process, const NotableCall& notable) {
  const ApiCall& call = model_.processes[process].calls[notable.call];
  Add(process, notable, call.place, {call.start_ns, call.end_ns});
}

void FlaggedCalls::KeepLoops() {
  struct Rounds {
    int count = 0;
    Key<2> last{kNull, kNull};  // The process's index, and the kernels before.
  };
  KeyMap<2, Rounds> rounds;
  const auto rounds_at = [&](const FlaggedCall& flagged) -> Rounds& {
    return rounds[{model_.processes[flagged.process].number, flagged.place}];
  };
  for (const FlaggedCall& flagged : all_) {
    Rounds& place = rounds_at(flagged);
    const Key<2> round{flagged.process, flagged.notable.kernels_before};
    if (std::exchange(place.last, round) != round) ++place.count;
  }
  std::erase_if(
      all_, [&](const FlaggedCall& flagged) { return rounds_at(flagged).count < kFewestRounds; });
}

void FlaggedCalls::KeepSteady(const AdviceContext& context) {
  const auto is_unsteady = [&](const FlaggedCall& flagged) {
    return !context.IsSteady(model_.processes[flagged.process], CallOf(flagged).start_ns);
  };
  std::ranges::copy_if(all_, std::back_inserter(unsteady_), is_unsteady);
  std::erase_if(all_, is_unsteady);
}

int64_t FlaggedCalls::count() const {
  double count = 0;
  for (const FlaggedCall& flagged : all_) count += model_.processes[flagged.process].weight;
  return all_.empty() ? 0 : std::max<int64_t>(std::llround(count), 1);
}

int64_t FlaggedCalls::total_ns() const {
  int64_t total_ns = 0;
  for (const FlaggedCall& flagged : all_) AddTo(total_ns, CostOf(flagged));
  return total_ns;
}

std::vector<std::pair<int64_t, PlaceId>> FlaggedCalls::ByPlace() const {
  std::map<PlaceId, int64_t> times;
  for (const FlaggedCall& flagged : all_) AddTo(times[flagged.place], CostOf(flagged));
  std::vector<std::pair<int64_t, PlaceId>> places;
  places.reserve(times.size());
  for (const auto& [place, time_ns] : times) places.emplace_back(time_ns, place);
  std::ranges::sort(places, std::greater());
  return places;
}

const FlaggedCalls::FlaggedCall& FlaggedCalls::Example() const {
  const PlaceId place = ByPlace().front().second;
  std::vector<const FlaggedCall*> there;
  for (const FlaggedCall& flagged : all_) {
    if (flagged.place == place) there.push_back(&flagged);
  }
  const auto middle = there.begin() + std::ssize(there) / 2;
  std::ranges::nth_element(there, middle, {}, [](auto* one) { return one->span.length_ns(); });
  return **middle;
}

std::vector<FlaggedCalls::FlaggedCall> FlaggedCalls::BesideExample() const {
  const PlaceId place = Example().place;
  std::vector<FlaggedCall> there;
  for (const auto* calls : {&unsteady_, &all_}) {
    std::ranges::copy_if(*calls, std::back_inserter(there),
                         [&](const FlaggedCall& call) { return call.place == place; });
  }
  return there;
}

Advice FlaggedCalls::Draft(std::string_view kind, int64_t saving_ns) const {
  const FlaggedCall& example = Example();
  const Process& process = model_.processes[example.process];
  const Task& task =
      process.tasks[std::min<size_t>(example.notable.first_task, process.tasks.size() - 1)];
  const int64_t own = std::ranges::count(all_, process.number, [&](const FlaggedCall& flagged) {
    return model_.processes[flagged.process].number;
  });
  return {.kind = kind,
          .saving_ns = saving_ns,
          .place = model_.places[example.place],
          .count = count(),
          .instance = example.span,
          .device = process.streams[task.stream].device,
          .process = process.number,
          .thread = process.threads[CallOf(example).thread].id,
          .only_process = 4 * own >= 3 * std::ssize(all_) ? process.number : kNull};
}

std::string FlaggedCalls::Elsewhere() const {
  constexpr size_t kMostPlaces = 3;
  const auto places = ByPlace();
  std::string list;
  for (size_t i = 1; i < std::min(places.size(), kMostPlaces); ++i) {
    const std::string phrase = model_.places[places[i].second].Phrase();
    if (phrase.empty() || places[i].first < places[0].first / 50) continue;
    list.append(list.empty() ? "" : " and").append(phrase);
  }
  return list.empty() ? "" : fmt::format(" Some of them are{}.", list);
}

std::string DescribeLibrary(const Model& model, const FlaggedCalls& calls, Advice& advice) {
  constexpr size_t kMostCalls = 2000;
  const CallStacks& stacks = model.places.stacks();
  if (stacks.empty()) return "";
  // A model does not keep its calls' stacks, so those of the first calls are read again.
  KeyMap<2, int64_t> costs;  // By process and start.
  TimeSpan span;
  for (const FlaggedCalls::FlaggedCall& call : calls.BesideExample()) {
    if (costs.size() == kMostCalls) break;
    costs[{model.processes[call.process].number, calls.CallOf(call).start_ns}] =
        call.span.length_ns();
    span.Include(calls.CallOf(call).start_ns);
  }
  using store::CallRow;
  std::map<Key<2>, int64_t> by_stack;
  int64_t total_ns = 0;
  store::ChunkReader reader(model.selection.trace());
  for (const store::Chunk* chunk : model.selection.Chunks(CallRow::kTable)) {
    if (chunk->max_ns < span.start_ns || chunk->min_ns > span.end_ns) continue;
    const auto columns = store::Columns(&CallRow::process, &CallRow::start_ns, &CallRow::stack);
    model.selection.ScanChunk<CallRow>(reader, *chunk, columns, [&](const CallRow& row) {
      const auto cost = row.stack != kNull ? costs.find({row.process, row.start_ns}) : costs.end();
      if (cost == costs.end()) return;
      AddTo(by_stack[{row.process, row.stack}], cost->second);
      AddTo(total_ns, cost->second);
    });
  }
  std::map<std::pair<std::string_view, int64_t>, int64_t> by_line;
  for (const auto& [key, time_ns] : by_stack) {
    const StackFrame* frame = stacks.LibraryFrame(key[0], key[1]);
    if (frame == nullptr) continue;
    int64_t& line_ns = by_line[{frame->file, frame->line}];
    AddTo(line_ns, time_ns);
    if (line_ns <= total_ns / 3) continue;
    advice.library_line = fmt::format("{}:{}", frame->file, frame->line);
    for (const StackFrame* outer : stacks.Frames(key[0], key[1])) {
      if (!outer->nn_name.empty())
        advice.module =
            std::string(outer->nn_name) + (advice.module.empty() ? "" : ".") + advice.module;
    }
    return fmt::format(" The library's line is {}{}.", frame->Place(),
                       advice.module.empty() ? "" : ", in " + advice.module);
  }
  return "";
}

}  // namespace wg::analysis::explain
