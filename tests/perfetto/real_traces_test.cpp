// Other people's traces, from ../shared/traces, keep their counts and times in the export.
#include <fmt/core.h>

#include <filesystem>

#include "import/import.h"
#include "perfetto/fixture.h"
#include "store/scan.h"

namespace wg::test {
namespace {

using namespace store;

class RealTraceInPerfetto : public WithPerfetto, public testing::WithParamInterface<const char*> {};

template <class Row>
std::string CountAndTotal(const Trace& trace, std::string_view category) {
  int64_t count = 0;
  int64_t total_ns = 0;
  Scan<Row>(trace, kAllColumns, [&](const Row& row) {
    if (row.start_ns == kNull || row.end_ns == kNull) return;
    ++count;
    total_ns += row.end_ns - row.start_ns;
  });
  return count == 0 ? "" : fmt::format("{},{},{}\n", category, count, total_ns);
}

TEST_P(RealTraceInPerfetto, HasTheSameCountsAndDurations) {
  const std::string path = SourcePath("../shared/traces/") + GetParam();
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is missing.";
  const Trace trace = import::OpenPaths({path});
  ASSERT_GT(trace.RowCount(TableId::kernels), 0);
  EXPECT_EQ(
      ExportAndQuery(
          trace,
          "SELECT category, count(*), sum(dur) FROM slice WHERE dur >= 0 AND "
          "category IN ('api_call', 'copy', 'kernel', 'memset', 'range') GROUP BY 1 ORDER BY 1"),
      CountAndTotal<CallRow>(trace, "api_call") + CountAndTotal<CopyRow>(trace, "copy") +
          CountAndTotal<KernelRow>(trace, "kernel") + CountAndTotal<MemsetRow>(trace, "memset") +
          CountAndTotal<RangeRow>(trace, "range"));
}

INSTANTIATE_TEST_SUITE_P(Shared, RealTraceInPerfetto,
                         testing::Values("hta/nccl.json.gz", "nsys-ai/mfu_2gpu_before.sqlite",
                                         "tracelens/b200_eager.json.gz",
                                         "tracelens/vllm_decode_graph.json.gz"));

}  // namespace
}  // namespace wg::test
