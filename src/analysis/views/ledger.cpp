// Each GPU's memory over time, part by part.
#include <map>

#include "analysis/memory/holdings.h"
#include "analysis/views/views.h"
#include "model/job/idle_intervals.h"

namespace wg::analysis {
namespace {

// Of time: so many for each GPU, and so many for all of them.
constexpr int64_t kLedgerSlices = 250, kAllLedgerSlices = 25'000;

// Of each slice of time, the moment at which the job needed most, and the last. So neither a brief
// peak nor the level after it is lost. A failure has a row too.
class LedgerRows {
 public:
  void Add(int64_t slice, const MemoryMoment& now, bool fails) {
    if (slice != slice_) Flush();
    if (!peak_ || (!has_failure_ && now.balance.needed_bytes() > peak_->balance.needed_bytes()) ||
        fails)
      peak_ = now;
    has_failure_ |= fails;
    slice_ = slice;
    last_ = now;
  }

  void Flush() {
    if (!peak_) return;
    Keep(*peak_, std::exchange(has_failure_, false));
    Keep(last_, false);
    peak_.reset();
  }

  std::vector<std::pair<MemoryMoment, bool>> rows;  // With whether an allocation failed.

 private:
  void Keep(const MemoryMoment& moment, bool fails) {
    if (fails || rows.empty() || moment.balance != rows.back().first.balance)
      rows.emplace_back(moment, fails);
  }

  int64_t slice_ = 0;
  std::optional<MemoryMoment> peak_;
  bool has_failure_ = false;
  MemoryMoment last_;
};

}  // namespace

Table LedgerView(const Selection& selection) {
  MemoryHistory history(selection.trace());
  const std::vector<int64_t> devices = DevicesOf(selection);
  const auto gpus = static_cast<int64_t>(
      devices.empty() ? selection.trace().RowCount(store::TableId::devices) : devices.size());
  const TimeSpan span =
      history.KeptPartOf(selection.window())
          .ClippedTo({history.kinds().first_change_ns, Extent(selection.trace(), true).end_ns});
  const int64_t slice_ns =
      OrElse(span.length_ns(), 0) /
          std::clamp<int64_t>(kAllLedgerSlices / (gpus + 1), 2, kLedgerSlices) +
      1;
  std::map<int64_t, LedgerRows> by_device;
  history.Replay(selection.window(), {.on_balance = [&](int64_t device, const MemoryMoment& now,
                                                        const MemoryEvent* event) {
                   if (!IsChosen(devices, device)) return;
                   const auto* failure = std::get_if<store::FailureRow>(event);
                   by_device[device].Add(OrElse(Elapsed(span.start_ns, now.time_ns), 0) / slice_ns,
                                         now, failure != nullptr && failure->outcome == "failed");
                 }});

  Balance used;  // Text leaves out the parts that never held anything.
  for (auto& [device, kept] : by_device) {
    kept.Flush();
    for (const auto& [moment, fails] : kept.rows) {
      for (size_t i = 0; i < kHolders.size(); ++i) used.parts[i] |= moment.balance.parts[i];
    }
  }
  std::vector<Column> columns = {{"device", Unit::kPlain, Priority::kEssential},
                                 {"time_ns", Unit::kTime, Priority::kEssential},
                                 {"total_bytes", Unit::kBytes, Priority::kEssential}};
  for (size_t i = 0; i < kHolders.size(); ++i) {
    columns.push_back({std::string(kHolders[i].column), Unit::kBytes,
                       used.parts[i] != 0 ? Priority::kNormal : Priority::kDataOnly});
  }
  for (const char* name : {"allocated_bytes", "reserved_bytes", "nvml_bytes", "capacity_bytes"})
    columns.push_back({name, Unit::kBytes, Priority::kDetail});
  columns.push_back({"failed", Unit::kPlain, Priority::kDataOnly});
  Table table(std::move(columns));
  for (const auto& [device, kept] : by_device) {
    for (const auto& [moment, fails] : kept.rows) {
      const Balance& balance = moment.balance;
      std::vector<Value> row = {device, moment.time_ns, balance.total_bytes()};
      row.insert(row.end(), balance.parts.begin(), balance.parts.end());
      row.insert(row.end(), {balance.allocated_bytes, balance.reserved_bytes, balance.nvml_bytes,
                             history.CapacityOf(device), fails});
      table.Add(row);
    }
  }
  table.notes = NotesOn(history);
  return table;
}

}  // namespace wg::analysis
