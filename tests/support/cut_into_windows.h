// Makes of a whole trace what `--duty` would have recorded of the same run.
#pragma once

#include <algorithm>
#include <vector>

#include "store/scan.h"
#include "support/trace_builder.h"

namespace wg::test {

using WindowList = std::vector<std::pair<int64_t, int64_t>>;

// Each process's capture begins and ends `lag_ns` times its number after the recorder's.
inline store::Trace CutIntoWindows(const store::Trace& whole, const WindowList& windows,
                                   int64_t lag_ns = 0) {
  using store::kNull;
  const auto touches = [&](int64_t process, int64_t start_ns, int64_t end_ns) {
    const int64_t own_lag_ns = process == kNull ? 0 : process * lag_ns;
    const auto next = std::ranges::upper_bound(windows, start_ns - own_lag_ns, {},
                                               &WindowList::value_type::second);
    return next != windows.end() && (end_ns == kNull || next->first + own_lag_ns <= end_ns);
  };
  TraceBuilder cut;
  store::ForEachTable([&]<class Row>(const Row&) {
    store::Scan<Row>(whole, store::kAllColumns, [&](Row row) {
      if constexpr (std::is_same_v<Row, store::RunRow>) {
        row.source = "warpglass";
      } else if constexpr (std::is_same_v<Row, store::ProcessRow>) {
        for (const auto& [start_ns, end_ns] : lag_ns != 0 ? windows : WindowList()) {
          cut.Add(store::WindowRow{row.process, start_ns + row.process * lag_ns,
                                   end_ns + row.process * lag_ns});
        }
      } else if constexpr (requires { row.call_start_ns; }) {
        if (!touches(row.process, row.call_start_ns, row.call_start_ns)) return;
      } else if constexpr (std::is_same_v<Row, store::RangeRow>) {
        if (!touches(row.process, row.start_ns, row.end_ns)) return;
      } else if constexpr (Row::kTable >= store::TableId::api_calls && requires { row.start_ns; }) {
        if (!touches(row.process, row.start_ns, row.start_ns)) return;
      }
      cut.Add(row);
    });
  });
  for (const auto& [start_ns, end_ns] : windows) cut.Add(store::WindowRow{kNull, start_ns, end_ns});
  return cut.Build();
}

// Of that length, with starts about `period_ns` apart and at every phase.
inline WindowList WindowsOf(int64_t from_ns, int64_t to_ns, int64_t length_ns, int64_t period_ns) {
  WindowList windows;
  for (int64_t start_ns = from_ns, i = 0; start_ns + length_ns < to_ns; ++i) {
    windows.emplace_back(start_ns, start_ns + length_ns);
    start_ns += period_ns + (period_ns - length_ns) * (i * 37 % 101) / 202;
  }
  return windows;
}

}  // namespace wg::test
