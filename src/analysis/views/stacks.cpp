// The views by host call path: of GPU time, and of the host's own.
#include <map>
#include <ranges>
#include <tuple>

#include "analysis/views/views.h"
#include "model/call_stacks.h"
#include "model/columns.h"
#include "model/ranges/range_paths.h"
#include "model/work.h"
#include "store/scan.h"

namespace wg::analysis {
namespace {

// A stack in words. Stacks that read the same, as those of several ranks do, share a row.
struct Path {
  auto operator<=>(const Path&) const = default;

  void Extend(std::string label) {
    std::ranges::replace(label, ';', ':');
    folded.append(folded.empty() ? "" : ";").append(label);
  }

  std::string folded;
  std::string where;
  std::string callers;
  std::string_view function;
  std::string_view file;
  int64_t line = kNull;
};

Path PathOf(const CallStacks& stacks, int64_t process, int64_t stack) {
  Path path;
  const std::vector<const StackFrame*> frames = stacks.Frames(process, stack);
  if (frames.empty()) return path;
  for (const StackFrame* frame : frames | std::views::reverse) path.Extend(frame->Label());
  path.function = frames.front()->function;
  const StackFrame* own = stacks.OwnFrame(process, stack);
  path.where = (own != nullptr ? own : frames.front())->Place();
  if (own == nullptr) return path;
  path.file = own->file;
  path.line = own->line;
  for (auto caller = std::ranges::find(frames, own) + 1; caller != frames.end(); ++caller) {
    if ((*caller)->own)
      path.callers.append(path.callers.empty() ? "" : " < ").append((*caller)->Place());
  }
  return path;
}

// By process, stack and name.
KeyMap<3, WorkSum> SumWork(const Selection& selection) {
  KeyMap<3, WorkSum> sums;
  store::ChunkReader reader(selection.trace());
  for (const store::TableId table : kWorkTables) {
    for (const store::Chunk* chunk : selection.Chunks(table)) {
      selection.Load(reader, *chunk,
                     ColumnsNamed(table, {"name", "start_ns", "end_ns", "process", "stack"}));
      const auto column = [&](std::string_view name) { return Loaded(reader, table, name); };
      const auto names = column("name"), starts = column("start_ns"), ends = column("end_ns"),
                 processes = column("process"), stacks = column("stack");
      for (size_t i = 0; i < reader.size(); ++i) {
        sums[{processes[i], stacks[i], names[i]}].Add(Elapsed(starts[i], ends[i]));
      }
    }
  }
  return sums;
}

using Rows = std::map<std::pair<Path, std::string_view>, WorkSum>;

Rows RowsByStack(const Selection& selection, const CallStacks& stacks) {
  Rows rows;
  for (const auto& [key, sum] : SumWork(selection)) {
    WorkSum& row = rows[{PathOf(stacks, key[0], key[1]), selection.trace().text(key[2]).view}];
    row.calls += sum.calls;
    row.untimed += sum.untimed;
    AddTo(row.total_ns, sum.total_ns);
  }
  return rows;
}

Rows RowsByRanges(const Selection& selection) {
  const store::Trace& trace = selection.trace();
  Rows rows;
  std::map<std::vector<uint32_t>, WorkSum*> sums;  // By the ranges' names and then the work's.
  std::vector<uint32_t> key;
  ForEachRangePath(selection, [&](const Work& work, std::span<const uint32_t> ranges) {
    key.assign(ranges.begin(), ranges.end());
    key.push_back(work.name);
    WorkSum*& sum = sums[key];
    if (sum == nullptr) {
      Path path;
      for (const uint32_t range : ranges) path.Extend(path.where = trace.text(range).view);
      sum = &rows[{std::move(path), trace.text(work.name).view}];
    }
    sum->Add(work.duration_ns());
  });
  return rows;
}

// Pointers to the entries of `map`, in the order of `key_of(entry)`.
template <class Map, class KeyOf>
auto Ordered(const Map& map, KeyOf key_of) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::ranges::stable_sort(entries, {}, [&](const auto* entry) { return key_of(*entry); });
  return entries;
}

}  // namespace

Table StacksView(const Selection& selection) {
  Table table({{"where", Unit::kName, Priority::kEssential},
               {"name", Unit::kName, Priority::kEssential},
               {"calls", Unit::kCount, Priority::kEssential},
               {"total_ns", Unit::kDuration, Priority::kEssential},
               {"mean_ns", Unit::kDuration},
               {"share", Unit::kShare},
               {"untimed", Unit::kCount, Priority::kUnlessZero},
               {"callers", Unit::kName, Priority::kDetail},
               {"file", Unit::kPlain, Priority::kDataOnly},
               {"line", Unit::kPlain, Priority::kDataOnly},
               {"stack", Unit::kPlain, Priority::kDataOnly}});
  const CallStacks stacks(selection.trace());
  if (stacks.empty()) {
    const bool has_ranges = selection.trace().RowCount(store::TableId::ranges) > 0;
    table.notes.push_back(std::string("this trace has no stacks") +
                          (has_ranges ? ", so these paths are the ranges open at each call" : "") +
                          ". Record stacks with `warpglass trace --stacks`.");
    if (!has_ranges) return table;
  }
  const Rows rows = stacks.empty() ? RowsByRanges(selection) : RowsByStack(selection, stacks);
  int64_t all_ns = kNull;
  for (const auto& [key, sum] : rows) AddTo(all_ns, sum.total_ns);
  using store::Text;
  for (const auto* row :
       Ordered(rows, [](const auto& each) { return -OrElse(each.second.total_ns, 0); })) {
    const auto& [path, name] = row->first;
    const WorkSum& sum = row->second;
    table.Add({Text(path.where), Text(name), sum.calls, sum.total_ns, Mean(sum.total_ns, sum.calls),
               Ratio(sum.total_ns, all_ns), sum.untimed, Text(path.callers), Text(path.file),
               path.line, Text(path.folded)});
  }
  return table;
}

Table CpuView(const Selection& selection) {
  using store::CpuSampleRow;
  using store::Text;
  Table table({{"where", Unit::kName, Priority::kEssential},
               {"state", Unit::kPlain, Priority::kEssential},
               {"function", Unit::kName},
               {"total_ns", Unit::kDuration, Priority::kEssential},
               {"share", Unit::kShare},
               {"thread", Unit::kPlain},
               {"process", Unit::kPlain, Priority::kDetail},
               {"callers", Unit::kName, Priority::kDetail},
               {"file", Unit::kPlain, Priority::kDataOnly},
               {"line", Unit::kPlain, Priority::kDataOnly},
               {"stack", Unit::kPlain, Priority::kDataOnly}});
  if (selection.trace().RowCount(CpuSampleRow::kTable) == 0) {
    table.notes.emplace_back(
        "this trace has no CPU samples. Record them with `warpglass trace --stacks`.");
    return table;
  }
  struct Thread {
    int64_t sampled_ns = 0;
    int64_t running_ns = 0;
  };
  std::map<Key<2>, Thread> threads;
  KeyMap<4, int64_t> sums;
  const TimeSpan window = selection.window();
  selection.Scan<CpuSampleRow>(store::kAllColumns, [&](const CpuSampleRow& sample) {
    if (sample.start_ns == kNull) return;
    const int64_t duration_ns =
        Elapsed(std::max(sample.start_ns, window.start_ns), std::min(sample.end_ns, window.end_ns));
    AddTo(sums[{sample.process, sample.thread, sample.stack, sample.state.id}], duration_ns);
    Thread& thread = threads[{sample.process, sample.thread}];
    AddTo(thread.sampled_ns, duration_ns);
    if (sample.state == "running") AddTo(thread.running_ns, duration_ns);
  });

  const CallStacks stacks(selection.trace());
  std::map<std::tuple<Key<2>, Path, std::string_view>, int64_t> rows;
  for (const auto& [key, total_ns] : sums) {
    AddTo(
        rows[{
            {key[0], key[1]}, PathOf(stacks, key[0], key[2]), selection.trace().text(key[3]).view}],
        total_ns);
  }
  // The busiest thread first, or helper threads that only wait would fill the top.
  const auto order = [&](const auto& row) {
    const Key<2>& thread = std::get<0>(row.first);
    return std::tuple(-threads.at(thread).running_ns, thread, -row.second);
  };
  for (const auto* row : Ordered(rows, order)) {
    const auto& [thread, path, state] = row->first;
    table.Add({Text(path.where), Text(state), Text(path.function), row->second,
               Ratio(row->second, threads.at(thread).sampled_ns), thread[1], thread[0],
               Text(path.callers), Text(path.file), path.line, Text(path.folded)});
  }
  return table;
}

}  // namespace wg::analysis
