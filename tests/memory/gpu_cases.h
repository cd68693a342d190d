// What must hold of the memory of real programs, whether they have just run on a GPU or were
// captured on one. The programs are tests/gpu/programs/memory.py and leak.cu, and
// examples/memory/leak.py.
#pragma once

#include <gmock/gmock.h>
#include <sstream>

#include "analysis/cells.h"
#include "analysis/explain/explain.h"
#include "analysis/views/views.h"
#include "support/traced.h"

namespace wg::test::memory {

using analysis::Cells;

inline std::string LedgerAt(const Recorded& run, int64_t time_ns,
                            const std::vector<std::string>& columns) {
  time_ns -= model::Selection(run.trace).origin_ns();
  return Cells(analysis::LedgerView({run.trace, {.from_ns = time_ns, .to_ns = time_ns + 1}}),
               columns);
}

inline int64_t AtLastStep(const Recorded& run, const char* column) {
  return std::stoll(LedgerAt(run, run.Named<store::MarkRow>("step ").back().time_ns, {column}));
}

inline void ExpectExplained(const Recorded& run, int64_t time_ns) {
  const auto bytes = [&](const char* column) {
    return std::stod(LedgerAt(run, time_ns, {column}));
  };
  EXPECT_LT(std::abs(bytes("unexplained_bytes")),
            0.03 * (bytes("total_bytes") - bytes("other_process_bytes")));
  EXPECT_GT(bytes("context_bytes"), 0);
}

// Each step's mark has PyTorch's own allocated and reserved bytes.
inline void ExpectPyTorchsFigures(const Recorded& run) {
  const std::vector<store::MarkRow> marks = run.Named<store::MarkRow>("step ");
  ASSERT_EQ(marks.size(), 12);
  for (const store::MarkRow& mark : marks) {
    std::string expected = std::string(mark.name.view.substr(5)) + ",0\n";
    std::ranges::replace(expected, ' ', ',');
    EXPECT_EQ(
        LedgerAt(run, mark.time_ns, {"allocated_bytes", "reserved_bytes", "earlier_tensor_bytes"}),
        expected);
  }
  ExpectExplained(run, marks.back().time_ns);
}

inline void ExpectTraining(const Recorded& run) {
  // Eight layers, each with a norm, two matrices and their biases, in float32.
  constexpr int64_t kParameterBytes = int64_t{8} * (2000 + 2 * 4000 * 1000 + 5000) * 4;
  ExpectPyTorchsFigures(run);
  EXPECT_EQ(AtLastStep(run, "parameter_bytes"), kParameterBytes);
  EXPECT_EQ(AtLastStep(run, "gradient_bytes"), kParameterBytes);
  EXPECT_EQ(AtLastStep(run, "optimizer_bytes"), 2 * kParameterBytes);
  EXPECT_EQ(AtLastStep(run, "activation_bytes"), 0);
  EXPECT_THAT(Cells(analysis::Explain(run.trace), "advice", {"kind"}),
              testing::Not(testing::HasSubstr("memory_leak")));
}

inline void ExpectGraphPool(const Recorded& run) {
  ExpectPyTorchsFigures(run);
  EXPECT_GE(AtLastStep(run, "graph_pool_bytes"), 2 * 4096 * 4000 * 4);
}

inline void ExpectCheckpointingToNeed(const Recorded& run, int64_t peak_bytes) {
  const std::string advice = Cells(analysis::Explain(run.trace), "advice", {"title", "peak_bytes"});
  const std::string title = "Recompute the layers' activations,";
  ASSERT_THAT(advice, testing::HasSubstr(title));
  EXPECT_NEAR(std::stoll(advice.substr(advice.find(title) + title.size())), peak_bytes,
              peak_bytes / 4.0);
}

inline void ExpectFailure(const Recorded& run, const std::string& cause) {
  EXPECT_EQ(analysis::First(analysis::Explain(run.trace), "failed_allocation", "cause"), cause);
  ExpectExplained(run, run.All<store::FailureRow>().back().end_ns);
  if (cause == "limit") return;
  EXPECT_THAT(analysis::First(analysis::Explain(run.trace), "advice", "kind"),
              testing::StartsWith("memory_"));
}

inline void ExpectRetries(const Recorded& run, int64_t retries) {
  ASSERT_GT(retries, 5);
  EXPECT_THAT(Cells(analysis::Explain(run.trace), "memory", {"text"}),
              testing::HasSubstr(std::to_string(retries) + " times, which took"));
  // Samples fall inside its large allocations, which take long.
  std::istringstream rows(Cells(analysis::LedgerView(run.trace), {"unexplained_bytes"}));
  for (int64_t bytes = 0; rows >> bytes;) EXPECT_LT(std::abs(bytes), 1 << 28);
}

// The example has printed that `line` keeps `bytes`.
inline void ExpectLeakFirst(const Recorded& run, const std::string& line, int64_t bytes) {
  EXPECT_THAT(Cells(analysis::TensorsView(run.trace), {"where", "bytes"}),
              testing::StartsWith(line + "," + std::to_string(bytes) + "\n"));
  EXPECT_THAT(Cells(analysis::Explain(run.trace), "advice", {"kind", "where"}),
              testing::StartsWith("memory_leak," + line));
}

// `whole` ran out of memory after `steps` steps, and `start` ran only 20.
inline void ExpectLeaksEnd(const Recorded& whole, const Recorded& start, int64_t steps) {
  ExpectFailure(whole, "leak");
  EXPECT_NEAR(analysis::Number(analysis::Explain(start.trace), "advice", "failing_step"), steps + 1,
              steps / 10.0);
}

// Each mark has what CUDA says that its pools hold.
inline void ExpectPoolsCached(const Recorded& run) {
  const std::vector<store::MarkRow> marks = run.Named<store::MarkRow>("kept ");
  ASSERT_EQ(marks.size(), 5);
  for (const store::MarkRow& mark : marks) {
    EXPECT_EQ(LedgerAt(run, mark.time_ns, {"cached_bytes", "buffer_bytes"}),
              std::string(mark.name.view.substr(5)) + ",0\n");
    ExpectExplained(run, mark.time_ns);
  }
}

inline void ExpectLeakFromPool(const Recorded& run, const std::string& line) {
  EXPECT_THAT(Cells(analysis::TensorsView(run.trace), {"where", "bytes", "count"}),
              testing::StartsWith(line + "," + std::to_string(int64_t{200} << 23) + ",200\n"));
  EXPECT_THAT(Cells(analysis::Explain(run.trace), "advice", {"kind", "where", "step_bytes"}),
              testing::StartsWith("memory_leak," + line + "," + std::to_string(1 << 23)));
}

}  // namespace wg::test::memory
