#include <filesystem>

#include "analysis/summary/summary.h"
#include "import/samples.h"
#include "memory/job.h"
#include "model/memory/history.h"
#include "support/paths.h"

namespace wg::analysis {
namespace {

std::string MemoryEventAt(int time_us, int thread, int address, int mib, int allocated_mib,
                          const char* name = "[memory]") {
  return fmt::format(
      R"({{"ph": "i", "name": "{}", "pid": 1, "tid": {}, "ts": {}, "args": {{"Device Type": 1, "Device Id": 0,
          "Addr": {}, "Bytes": {}, "Total Allocated": {}, "Total Reserved": {}}}}},)",
      name, thread, time_us, address * 100 * kMiB, mib * kMiB, allocated_mib * kMiB, 200 * kMiB);
}

std::string SpanAt(const char* category, const char* name, int thread, int start_us, int end_us) {
  return fmt::format(
      R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 1, "tid": {}, "ts": {}, "dur": {}}},)",
      category, name, thread, start_us, end_us - start_us);
}

TEST(ImportedMemory, PyTorchsEventsFillTheSameViews) {
  std::string events =
      SpanAt("python_function", "src/model.py(12): forward", 1, 1000, 1020) +
      SpanAt("python_function", "nn.Module: Linear_0", 1, 1001, 1019) +
      SpanAt("python_function", "torch/nn/modules/linear.py(124): forward", 1, 1002, 1018) +
      SpanAt("cpu_op", "aten::linear", 1, 1003, 1017) +
      SpanAt("cpu_op", "aten::empty", 1, 1004, 1016) + MemoryEventAt(1010, 1, 1, 32, 132) +
      SpanAt("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 2, 1030, 1040) +
      MemoryEventAt(1032, 2, 2, 8, 140) + MemoryEventAt(1034, 2, 3, 500, 140, "[OutOfMemory]") +
      MemoryEventAt(1036, 2, 1, -32, 108) + MemoryEventAt(1050, 1, 9, -40, 68);
  events.pop_back();
  const Trace trace = test::ImportBytes(R"({"traceEvents": [)" + events + "]}");
  EXPECT_EQ(Cells(TensorsView(trace), {"where", "bytes", "kind", "operator", "module"}),
            "(before the recording),104857600,earlier tensors,,\n"
            "model.py(12): forward,33554432,activations,aten::linear,Linear_0\n"
            "MmBackward0,8388608,gradients,MmBackward0,\n");
  EXPECT_EQ(PartsAt(trace, 50'000), "gradients 8, earlier tensors 60, cached 132");
  EXPECT_THAT(Shown(Summary(trace)),
              testing::StartsWith("Out of memory  PyTorch could not get 500.00 MiB"));
}

TEST(ImportedMemory, ARealFilesLedgerHasPyTorchsTotalsAtEveryEvent) {
  const std::string path = test::SourcePath("../shared/traces/tracelens/h100_bert.json.gz");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "needs ../shared/traces";
  const Trace trace = test::ImportBytes(test::ReadFile(path));
  int64_t events = 0;
  std::set<int64_t> earlier_bytes;
  MemoryHistory(trace).Replay({-kNever, kNever},
                              {[&](int64_t, const MemoryMoment& now, const MemoryEvent* event) {
                                const auto* row = std::get_if<store::TensorEventRow>(event);
                                if (row == nullptr) return;
                                ++events;
                                EXPECT_EQ(now.balance.needed_bytes(), row->allocated_bytes);
                                EXPECT_EQ(now.balance.total_bytes(), row->reserved_bytes);
                                earlier_bytes.insert(now.balance[Holder::kEarlierTensors]);
                              }});
  EXPECT_GT(events, 200);
  // It frees little that it did not allocate, so the replay itself must make up the totals.
  EXPECT_LE(earlier_bytes.size(), 2);
}

}  // namespace
}  // namespace wg::analysis
