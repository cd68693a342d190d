#include <map>
#include <tuple>

#include "analysis/table/units.h"
#include "analysis/views/views.h"
#include "model/time_order.h"
#include "store/live_blocks.h"

namespace wg::analysis {
namespace {

using store::AllocationRow;

struct Pool {
  int64_t allocations = 0;
  int64_t frees = 0;
  int64_t allocated_bytes = 0;
  int64_t live_bytes = 0;
  int64_t peak_bytes = 0;
  int64_t peak_time_ns = kNull;
};

// Replays allocations and frees. Those before `from_ns` count only towards what is live.
class Ledger {
 public:
  explicit Ledger(int64_t from_ns) : from_ns_(from_ns) {}

  void Add(const AllocationRow& row) {
    const bool counts = row.time_ns == kNull || row.time_ns >= from_ns_;
    Pool* freed = nullptr;
    live_.End(row, [&](Pool* pool, int64_t bytes) {
      freed = pool;
      AddTo(pool->live_bytes, -bytes);
      if (!counts) StartPeakAnew(*pool);
    });
    if (row.operation == "free") {
      if (counts) ++(freed != nullptr ? freed->frees : unpaired_frees);
      return;
    }
    Pool& pool = pools[{row.process, row.device, row.memory.view}];
    const int64_t bytes = std::max<int64_t>(row.bytes, 0);
    live_.Begin(row, &pool, bytes);
    AddTo(pool.live_bytes, bytes);
    if (counts) {
      ++pool.allocations;
      unsized += row.bytes == kNull;
      AddTo(pool.allocated_bytes, bytes);
    }
    if (pool.live_bytes > pool.peak_bytes) {
      pool.peak_bytes = pool.live_bytes;
      pool.peak_time_ns = row.time_ns;
    }
    if (!counts) StartPeakAnew(pool);
  }

  std::map<std::tuple<int64_t, int64_t, std::string_view>, Pool> pools;
  int64_t unpaired_frees = 0;
  int64_t unsized = 0;

 private:
  void StartPeakAnew(Pool& pool) const {
    pool.peak_bytes = pool.live_bytes;
    pool.peak_time_ns = from_ns_;
  }

  int64_t from_ns_;
  store::LiveBlocks<Pool*> live_;
};

}  // namespace

Table MemoryView(const Selection& selection) {
  const TimeSpan window = selection.window();
  Ledger ledger(window.start_ns);
  RowsInOrder<AllocationRow>(selection.Without(kByTime | kByDevice), store::kAllColumns,
                             &AllocationRow::time_ns)
      .ForEach([&](const Timed<AllocationRow>& event) {
        if (event.row.time_ns < window.end_ns) ledger.Add(event.row);
      });

  Table table({{"process"},
               {"device"},
               {"memory", Unit::kPlain, Priority::kEssential},
               {"allocations", Unit::kCount},
               {"frees", Unit::kCount},
               {"allocated_bytes", Unit::kBytes, Priority::kDetail},
               {"peak_bytes", Unit::kBytes, Priority::kEssential},
               {"live_bytes", Unit::kBytes},
               {"peak_time_ns", Unit::kTime, Priority::kDetail}});
  const std::vector<int64_t>& devices = selection.filter().devices;
  for (const auto& [key, pool] : ledger.pools) {
    const auto& [process, device, memory] = key;
    if (!IsChosen(devices, device)) continue;
    table.Add({process, device, store::Text(memory), pool.allocations, pool.frees,
               pool.allocated_bytes, pool.peak_bytes, pool.live_bytes, pool.peak_time_ns});
  }
  if (ledger.unpaired_frees > 0) {
    table.notes.push_back("not counted: " + Counted(ledger.unpaired_frees, "free") +
                          " of memory whose allocation was not recorded.");
  }
  if (ledger.unsized > 0) {
    table.notes.push_back("the bytes leave out " + Counted(ledger.unsized, "allocation") +
                          " of unknown size.");
  }
  return table;
}

}  // namespace wg::analysis
