// The probe between a stand-in for PyTorch's allocator and one for its profiler.
#include "model/call_stacks.h"
#include "stacks/fixture.h"

namespace wg::test {
namespace {

TEST(AllocatorHooks, TensorsAndFailuresAreRecordedAndPyTorchStillHearsOfThem) {
  const Command program = {BuildPath("tests/stacks/future_allocator")};
  const Traced run(program, {"--memory"});
  EXPECT_EQ(run.outcome.out, RunProgram(program).out);
  EXPECT_THAT(run.outcome.out, testing::HasSubstr("failure 4096 512 2048 0"));
  const auto events = run.All<store::TensorEventRow>();
  ASSERT_EQ(events.size(), 2);
  const auto figures = [](const store::TensorEventRow& row) {
    return std::tuple(row.operation.view, row.address, row.bytes, row.allocated_bytes,
                      row.reserved_bytes);
  };
  EXPECT_EQ(figures(events[0]), std::tuple("allocate", 0x1000, 512, 512, 2048));
  EXPECT_EQ(figures(events[1]), std::tuple("free", 0x1000, 512, 0, 2048));
  const model::CallStacks stacks(run.trace);
  EXPECT_EQ(stacks.Frames(0, events[0].stack).at(0)->function, "use_memory");
  EXPECT_EQ(run.All<store::FailureRow>().at(0).bytes, 4096);
}

TEST(AllocatorHooks, APlainTraceHasOnlyTheFailure) {
  const Traced run({BuildPath("tests/stacks/future_allocator")});
  EXPECT_EQ(run.trace.RowCount(store::TensorEventRow::kTable), 0);
  EXPECT_EQ(run.All<store::FailureRow>().at(0).allocator, "pytorch");
}

}  // namespace
}  // namespace wg::test
