#include "model/ranges/range_index.h"

namespace wg::model {

void LoadRanges(const Selection& selection, store::ChunkReader& reader, const store::Chunk& chunk,
                std::vector<HostRange>& ranges) {
  using store::RangeRow;
  const auto columns = store::Columns(&RangeRow::name, &RangeRow::start_ns, &RangeRow::end_ns,
                                      &RangeRow::process, &RangeRow::thread, &RangeRow::end_thread);
  selection.ScanChunk<RangeRow>(reader, chunk, columns, [&](const RangeRow& row) {
    if (row.start_ns == kNull) return;
    const int64_t thread =
        OrElse(row.end_thread, row.thread) == row.thread ? row.thread : kAnyThread;
    ranges.push_back({row.start_ns, OrElse(row.end_ns, kNever), row.process, thread, row.name.id});
  });
}

RangeIndex::RangeIndex(const Selection& selection,
                       const std::function<bool(const HostRange&)>& is_chosen) {
  store::ChunkReader reader(selection.trace());
  std::vector<HostRange> ranges;
  for (const store::Chunk* chunk : selection.Chunks(store::TableId::ranges)) {
    ranges.clear();
    LoadRanges(selection, reader, *chunk, ranges);
    for (const HostRange& range : ranges) {
      if (!is_chosen(range)) continue;
      threads_[{range.process, range.thread}].push_back({range.time_ns, range.end_ns, range.name});
    }
  }
  for (auto thread = threads_.begin(); thread != threads_.end(); ++thread) {
    std::vector<Entry>& all = thread.value();
    std::ranges::sort(all, {},
                      [](const Entry& e) { return Key<3>{e.start_ns, -e.end_ns, e.name}; });
    for (int32_t i = 1; i < std::ssize(all); ++i) {
      int32_t& outer = all[i].outer = i - 1;
      while (outer >= 0 && all[outer].end_ns <= all[i].end_ns) outer = all[outer].outer;
      all[i].latest_ns = std::max(all[i].end_ns, all[i - 1].latest_ns);
    }
  }
}

std::span<const RangeIndex::Entry> RangeIndex::BegunBy(const Moment& moment, int64_t thread) const {
  const auto found = threads_.find({moment.process, thread});
  if (found == threads_.end()) return {};
  const std::vector<Entry>& all = found->second;
  return {all.begin(), std::ranges::upper_bound(all, moment.time_ns, {}, &Entry::start_ns)};
}

bool RangeIndex::AnyOpenAt(const Moment& moment) const {
  bool any = false;
  moment.ForEachThread([&](int64_t thread) {
    const auto begun = BegunBy(moment, thread);
    any |= !begun.empty() && begun.back().latest_ns > moment.time_ns;
  });
  return any;
}

std::vector<const RangeIndex::Entry*> RangeIndex::OpenAt(const Moment& moment) const {
  std::vector<const Entry*> open;
  moment.ForEachThread([&](int64_t thread) {
    const auto begun = BegunBy(moment, thread);
    for (ptrdiff_t i = std::ssize(begun) - 1; i >= 0 && begun[i].latest_ns > moment.time_ns;) {
      const bool is_open = begun[i].end_ns > moment.time_ns;
      if (is_open) open.push_back(&begun[i]);
      i = is_open ? i - 1 : begun[i].outer;
    }
  });
  return open;
}

}  // namespace wg::model
