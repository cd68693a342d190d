#include <map>
#include <tuple>

#include "analysis/key_map.h"
#include "analysis/time_order.h"
#include "analysis/units.h"
#include "analysis/views.h"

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
    // A free may lack its size and kind. An allocation at a live address means that one was missed.
    Pool* freed = Release({row.process, row.address}, counts);
    if (row.operation == "free") {
      if (counts) ++(freed != nullptr ? freed->frees : unpaired_frees);
      return;
    }
    Pool& pool = pools[{row.process, row.device, row.memory.view}];
    const int64_t bytes = std::max<int64_t>(row.bytes, 0);
    if (row.address != kNull) live_[{row.process, row.address}] = {&pool, bytes};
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
  struct Block {
    Pool* pool;
    int64_t bytes;
  };

  Pool* Release(const Key<2>& address, bool counts) {
    const auto found = live_.find(address);
    if (found == live_.end()) return nullptr;
    const Block block = found->second;
    live_.erase(address);
    AddTo(block.pool->live_bytes, -block.bytes);
    if (!counts) StartPeakAnew(*block.pool);
    return block.pool;
  }

  void StartPeakAnew(Pool& pool) const {
    pool.peak_bytes = pool.live_bytes;
    pool.peak_time_ns = from_ns_;
  }

  int64_t from_ns_;
  KeyMap<2, Block> live_;  // By process and address.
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
    if (!devices.empty() && std::ranges::count(devices, device) == 0) continue;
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
