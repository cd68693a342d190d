#include "model/device_work.h"

#include <algorithm>

#include "model/columns.h"
#include "model/work.h"

namespace wg::model {
namespace {

// Calls `visit(device, start_ns, process)` for the chunk's timed work on the GPU, but only if the
// chunk has a device that `is_wanted`. Most have none, and their times are never decoded.
void ScanStarts(const Selection& selection, store::ChunkReader& reader, const store::Chunk& chunk,
                const auto& is_wanted, const auto& visit) {
  const auto column = [&](std::string_view name) { return Loaded(reader, chunk.table, name); };
  reader.Load(chunk, ColumnsNamed(chunk.table, {"device"}));
  int64_t last = kNever;
  const auto is_new_and_wanted = [&](int64_t device) {
    return std::exchange(last, device) != device && is_wanted(device);
  };
  if (std::ranges::none_of(column("device"), is_new_and_wanted)) return;

  selection.Load(
      reader, chunk,
      ColumnsNamed(chunk.table, {"device", "start_ns", "end_ns", "process", "direction"}));
  const auto devices = column("device"), starts = column("start_ns"), ends = column("end_ns"),
             processes = column("process"), directions = column("direction");
  for (size_t i = 0; i < reader.size(); ++i) {
    if (Elapsed(starts[i], ends[i]) == kNull) continue;
    if (!directions.empty() && IsHostCopy(selection.trace().text(directions[i]).view)) continue;
    visit(devices[i], starts[i], processes[i]);
  }
}

std::vector<const store::Chunk*> ChunksOfWork(const Selection& selection) {
  std::vector<const store::Chunk*> chunks;
  for (const store::TableId table : kWorkTables) {
    std::ranges::copy(selection.Chunks(table), std::back_inserter(chunks));
  }
  std::ranges::stable_sort(chunks, {}, &store::Chunk::min_ns);
  return chunks;
}

}  // namespace

std::map<int64_t, std::set<int64_t>> ProcessesByDevice(const Selection& selection) {
  std::map<int64_t, std::set<int64_t>> users;
  store::ChunkReader reader(selection.trace());
  for (const store::Chunk* chunk : ChunksOfWork(selection)) {
    selection.Load(reader, *chunk, ColumnsNamed(chunk->table, {"device", "process"}));
    const auto devices = Loaded(reader, chunk->table, "device");
    const auto processes = Loaded(reader, chunk->table, "process");
    for (size_t i = 0; i < reader.size(); ++i) {
      if (i == 0 || devices[i] != devices[i - 1] || processes[i] != processes[i - 1]) {
        users[devices[i]].insert(processes[i]);
      }
    }
  }
  return users;
}

std::map<int64_t, WorkBesideSpan> WorkBeside(const Selection& selection) {
  std::map<int64_t, WorkBesideSpan> all;
  if ((selection.kinds() & kByTime) == 0) return all;
  const TimeSpan span = selection.window();
  const Selection any_time = selection.Without(kByTime);
  store::ChunkReader reader(selection.trace());
  for (const store::Chunk* chunk : ChunksOfWork(any_time)) {
    const auto may_tell_more = [&](int64_t device) {
      const WorkBesideSpan& known = all[device];
      return (chunk->min_ns < span.start_ns && !known.has_earlier) ||
             (chunk->max_ns >= span.end_ns && chunk->min_ns < OrElse(known.next_start_ns, kNever));
    };
    ScanStarts(any_time, reader, *chunk, may_tell_more,
               [&](int64_t device, int64_t start_ns, int64_t process) {
                 WorkBesideSpan& known = all[device];
                 known.has_earlier |= start_ns < span.start_ns;
                 if (start_ns < span.end_ns || start_ns >= OrElse(known.next_start_ns, kNever))
                   return;
                 known.next_start_ns = start_ns;
                 known.next_process = process;
               });
  }
  return all;
}

}  // namespace wg::model
