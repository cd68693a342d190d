#include "model/ranges/inherited_ranges.h"

#include <map>

#include "model/columns.h"
#include "model/ranges/origins.h"
#include "model/ranges/range_sweep.h"

namespace wg::model {
namespace {

using Names = std::vector<uint32_t>;

// The names of the ranges that are open on each thread, as time goes forward.
class RangesNow {
 public:
  explicit RangesNow(const Selection& selection) : ranges_(RangesInOrder(selection)) {}

  void Advance(int64_t time_ns) {
    for (; ranges_.Peek() != nullptr && ranges_.Peek()->time_ns <= time_ns; ranges_.Pop()) {
      const SweptRange& range = *ranges_.Peek();
      if (range.end_ns <= time_ns) continue;
      ++names_[{range.process, range.thread}][range.name];
      by_end_.emplace(range.end_ns, range);
    }
    while (!by_end_.empty() && by_end_.begin()->first <= time_ns) {
      const SweptRange range = by_end_.extract(by_end_.begin()).mapped();
      auto& names = names_[{range.process, range.thread}];
      if (--names[range.name] == 0) names.erase(range.name);
    }
  }

  void AppendOpen(int64_t process, int64_t thread, Names& to) const {
    for (const int64_t holder : {thread, kAnyThread}) {
      const auto found = names_.find({process, holder});
      if (found == names_.end()) continue;
      for (const auto& [name, count] : found->second) to.push_back(name);
    }
  }

 private:
  TimeOrder<SweptRange> ranges_;
  std::multimap<int64_t, SweptRange> by_end_;
  KeyMap<2, std::map<uint32_t, int64_t>> names_;
};

// By time, process and thread, for the origins that have a time of their own.
std::map<Key<3>, Names> NamesAtFixedMoments(const Selection& of_ranges, const Origins& origins) {
  std::map<Key<3>, Names> moments;
  origins.ForEach([&](int64_t process, int64_t origin) {
    origins.ForEachMoment(process, origin, kNull, [&](int64_t thread, int64_t time_ns) {
      moments[{time_ns, process, thread}];
    });
  });
  RangesNow ranges(of_ranges);
  for (auto& [moment, names] : moments) {
    ranges.Advance(moment[0]);
    ranges.AppendOpen(moment[1], moment[2], names);
  }
  return moments;
}

struct WorkWithOrigin : Work {
  int64_t origin;
};

TimeOrder<WorkWithOrigin> WorkWithOriginsInOrder(const Selection& selection) {
  std::vector<const store::Chunk*> chunks;
  for (const store::TableId table : kWorkTables)
    std::ranges::copy(selection.Chunks(table), std::back_inserter(chunks));
  const auto load = [=](store::ChunkReader& reader, const store::Chunk& chunk, auto& items) {
    selection.Load(reader, chunk,
                   ColumnsNamed(chunk.table, {"name", "call_start_ns", "start_ns", "end_ns",
                                              "process", "thread", "origin"}));
    const auto column = [&](std::string_view name) { return Loaded(reader, chunk.table, name); };
    const auto origins = column("origin"), names = column("name"), calls = column("call_start_ns"),
               starts = column("start_ns"), ends = column("end_ns"), threads = column("thread"),
               processes = column("process");
    for (size_t i = 0; i < reader.size(); ++i) {
      if (origins[i] == kNull) continue;
      items.push_back({{OrElse(calls[i], kNever), calls[i], starts[i], ends[i], kNull, kNull,
                        processes[i], threads[i], static_cast<uint32_t>(names[i]), chunk.table},
                       origins[i]});
    }
  };
  return {selection.trace(), std::move(chunks), load};
}

}  // namespace

void ForEachHeir(const Selection& of_ranges, const Selection& of_work,
                 const std::function<void(const Heir&)>& visit) {
  if (of_ranges.trace().RowCount(store::TableId::ranges) == 0) return;
  const Origins origins(of_work.trace());
  if (origins.empty()) return;
  const auto fixed = NamesAtFixedMoments(of_ranges, origins);
  RangesNow ranges(of_ranges);
  Names own;
  Names inherited;
  WorkWithOriginsInOrder(of_work).ForEach([&](const WorkWithOrigin& work) {
    own.clear();
    inherited.clear();
    ranges.Advance(work.time_ns);
    ranges.AppendOpen(work.process, work.thread, own);
    origins.ForEachMoment(work.process, work.origin, work.call_start_ns,
                          [&](int64_t thread, int64_t time_ns) {
                            if (time_ns == work.time_ns)
                              return ranges.AppendOpen(work.process, thread, inherited);
                            const Names& names = fixed.at({time_ns, work.process, thread});
                            inherited.insert(inherited.end(), names.begin(), names.end());
                          });
    std::ranges::sort(own);
    std::ranges::sort(inherited);
    inherited.erase(std::ranges::unique(inherited).begin(), inherited.end());
    std::erase_if(inherited, [&](uint32_t name) { return std::ranges::binary_search(own, name); });
    if (!inherited.empty()) visit({work, inherited, !own.empty()});
  });
}

}  // namespace wg::model
