// The streaming algorithms against the obvious ones, on seeded random traces.
#include <cmath>
#include <map>
#include <random>
#include <set>

#include "analysis/cells.h"
#include "analysis/summary/summary.h"
#include "analysis/totals/durations.h"
#include "analysis/views/views.h"
#include "export/display_width.h"
#include "model/interval_union.h"

namespace wg::analysis {
namespace {

using namespace store;

TEST(BruteForce, DurationStatistics) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    TraceBuilder builder;
    std::map<std::string, std::vector<int64_t>> all;
    for (int i = 0; i < 6000; ++i) {
      const uint64_t kind = random() % (1 + random() % 24);
      const auto ns =
          static_cast<int64_t>((kind % 2 << 2 * kind) + random() % (2ULL << (kind + seed)));
      all[std::to_string(kind)].push_back(ns);
      // Far apart, ends are coded against their starts, which is read by a shorter way.
      const int64_t start_ns = int64_t{i} << (seed % 2 * 48);
      builder.Kernel(std::to_string(kind), start_ns, start_ns + ns);
      if (random() % 300 == 0)
        builder.Kernel("0", random() % 2 == 0 ? kNull : start_ns,
                       random() % 2 == 0 ? kNull : start_ns - 1);
      if (random() % 500 == 0) builder.EndChunks();
    }
    const Trace trace = builder.Build();
    const auto measured = MeasureDurations(trace, {TableId::kernels});
    ASSERT_EQ(measured.size(), all.size());
    for (const DurationStats& stats : measured) {
      std::vector<int64_t>& values = all[std::string(stats.name.view)];
      std::ranges::sort(values);
      long double total = 0, squares = 0;
      for (const int64_t ns : values) total += ns;
      for (const int64_t ns : values) squares += std::pow(ns - total / values.size(), 2);
      EXPECT_EQ(stats.median_ns, values[(values.size() - 1) / 2]);
      EXPECT_EQ(stats.total_ns, total);
      EXPECT_EQ(stats.min_ns, values.front());
      EXPECT_EQ(stats.max_ns, values.back());
      if (values.size() > 1) {
        EXPECT_NEAR(stats.stddev_ns, std::sqrt(squares / (values.size() - 1)), 0.501);
      }
    }
  }
}

TEST(BruteForce, BusyTimeInAnyOrder) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    TraceBuilder builder;
    IntervalUnion roomy(128), cramped(4);
    std::set<int64_t> covered;
    for (int i = 0; i < 1000; ++i) {
      const int64_t start_ns = 10 * i + static_cast<int64_t>(random() % 500);
      const int64_t end_ns = start_ns + static_cast<int64_t>(random() % 9);
      for (int64_t ns = start_ns; ns < end_ns; ++ns) covered.insert(ns);
      builder.Kernel("k", start_ns, end_ns);
      if (random() % 20 == 0) builder.EndChunks();
      roomy.Add(start_ns, end_ns);
      cramped.Add(start_ns, end_ns);
    }
    EXPECT_EQ(Cells(DevicesView(builder.Build()), {"busy_ns"}),
              std::to_string(covered.size()) + "\n");
    EXPECT_TRUE(roomy.exact());
    EXPECT_EQ(roomy.covered_ns(), covered.size());
    EXPECT_FALSE(cramped.exact());
    EXPECT_NEAR(cramped.covered_ns(), covered.size(), 0.1 * static_cast<double>(covered.size()));
  }
}

TEST(BruteForce, RangesThatOverlapAnyhow) {
  constexpr std::array kNames = {"a", "b", "c"};
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int bound) { return static_cast<int64_t>(random() % bound); };
    TraceBuilder builder;
    std::vector<RangeRow> ranges;
    for (int i = 0; i < 30; ++i) {
      const int64_t start_ns = below(200);
      ranges.push_back({kNames[i % 3], start_ns, below(30) == 0 ? kNull : start_ns + below(50),
                        below(2), below(2), below(4) == 0 ? 9 : kNull});
      builder.Add(ranges.back());
      if (below(8) == 0) builder.EndChunks();
    }
    std::map<std::string, int64_t> expected_ns;
    for (int i = 0; i < 200; ++i) {
      const KernelRow kernel{"k", below(260), 300, 301 + below(1000), 0, 7, below(2), below(3)};
      builder.Add(kernel);
      if (below(30) == 0) builder.EndChunks();
      std::set<std::string_view> holders;
      for (const RangeRow& range : ranges) {
        if (range.process == kernel.process &&
            (range.thread == kernel.thread || range.end_thread == 9) &&
            range.start_ns <= kernel.call_start_ns &&
            kernel.call_start_ns < OrElse(range.end_ns, kNever)) {
          holders.insert(range.name.view);
        }
      }
      for (const auto name : holders)
        expected_ns[std::string(name)] += kernel.end_ns - kernel.start_ns;
    }
    const Trace trace = builder.Build();
    for (const auto& [name, ns] : expected_ns) {
      const std::string total = std::to_string(ns) + "\n";
      const std::string row = std::string(name).append(",").append(total);
      EXPECT_THAT(Cells(RangesView(trace), {"name", "gpu_ns"}), HasSubstr(row));
      EXPECT_THAT(Cells(KernelsByRangeView(trace), {"range", "total_ns"}), HasSubstr(row));
      EXPECT_EQ(Cells(KernelsView({trace, {.ranges = {name}}}), {"total_ns"}), total);
    }
  }
}

// Under the sanitizers this finds overflows and stray reads.
TEST(BruteForce, NonsenseInEveryCellStillRendersWithinTheWidth) {
  constexpr std::array<int64_t, 7> kNumbers = {kNull, 0, 1, 2, -5, kMaxTimeNs, -kMaxTimeNs};
  constexpr std::array kTexts = {"", "free", "error", "unfinished", "nccl", "\x1b[2J\xff\n"};
  for (unsigned seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    TraceBuilder builder;
    ForEachTable([&](auto row) {
      for (int i = 0; i < 12; ++i) {
        for (const ColumnSchema& column : SchemaOf(row.kTable).columns) {
          const int64_t number = kNumbers[random() % kNumbers.size()];
          if (column.kind == CellKind::kText) {
            column.In<Text>(&row) = kTexts[random() % kTexts.size()];
          } else if (column.kind == CellKind::kReal) {
            column.In<double>(&row) = static_cast<double>(number) * 1e290;
          } else {
            column.In<int64_t>(&row) = number;
          }
        }
        builder.Add(row);
      }
    });
    const Trace trace = builder.Build();
    const Selection selection(trace,
                              seed % 2 == 0 ? Filter{} : Filter{.from_ns = 1, .to_ns = kMaxTimeNs});
    std::string text = Shown(Summary(selection)) + Shown(ShortSummary(TotalsOf(selection)));
    for (const View& view : Views()) {
      exports::WriteText(view.Of(selection), 200, [&](std::string_view piece) { text += piece; });
    }
    EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos);
    for (size_t start = 0, end = 0; (end = text.find('\n', start)) != text.npos; start = end + 1) {
      ASSERT_LE(exports::DisplayWidth(text.substr(start, end - start)), 200);
    }
  }
}

}  // namespace
}  // namespace wg::analysis
