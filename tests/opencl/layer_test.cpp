#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "support/by_name.h"
#include "support/traced.h"

namespace wg::test {
namespace {

using store::CallRow;
using store::KernelRow;
using store::kNull;
using testing::ElementsAre;
using testing::HasSubstr;

Command Scene(const char* name) { return {BuildPath("tests/opencl/opencl_program"), name}; }

// The kernels that have device times, by name.
NameCounts Timed(const store::Trace& trace) {
  NameCounts counts;
  for (const KernelRow& kernel : store::ReadAll<KernelRow>(trace)) {
    if (kernel.start_ns != kNull) ++counts[std::string(kernel.name.view)];
  }
  return counts;
}

// One line for each row, in the order of the calls.
template <class Row>
std::vector<std::string> Lines(const Recorded& run, auto line) {
  std::vector<Row> rows = run.All<Row>();
  std::ranges::sort(rows, {}, &Row::correlation);
  std::vector<std::string> lines(rows.size());
  std::ranges::transform(rows, lines.begin(), line);
  return lines;
}

TEST(OpenCl, TimesAProgramThatAsksForNoProfilingOnTheHostsClock) {
  const Traced run({BuildPath("examples/vector_add_opencl")});
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_EQ(Timed(run.trace), (NameCounts{{"vector_add", 50}}));
  const auto finish = FirstNamed<CallRow>(run.trace, "clFinish");
  constexpr int64_t kSlackNs = 100'000;
  for (const KernelRow& kernel : run.All<KernelRow>()) {
    EXPECT_GE(kernel.start_ns, kernel.call_start_ns);
    EXPECT_GT(kernel.end_ns, kernel.start_ns);
    EXPECT_LE(kernel.end_ns, finish.end_ns + kSlackNs);
  }
  const auto syncs = run.All<store::SyncRow>();
  ASSERT_EQ(syncs.size(), 1);
  EXPECT_EQ(syncs[0].kind.view, "stream");
  EXPECT_EQ(syncs[0].stream, FirstNamed<KernelRow>(run.trace, "vector_add").stream);
  const auto devices = run.All<store::DeviceRow>();
  ASSERT_EQ(devices.size(), 1);
  EXPECT_THAT(run.outcome.out, HasSubstr(std::string(devices[0].name.view)));
}

TEST(OpenCl, ClpeakLaunches20002Kernels) {
  if (RunProgram({"sh", "-c", "command -v clpeak"}).status != 0) GTEST_SKIP() << "no clpeak";
  const Traced run({"clpeak", "--kernel-latency", "--platform", "0", "--device", "0"});
  EXPECT_THAT(Timed(run.trace), ElementsAre(testing::Pair(testing::_, 20'002)));
  EXPECT_EQ(run.trace.RowCount(store::TableId::kernels), 20'002);
}

TEST(OpenCl, TheProgramSeesNoDifference) {
  const Outcome plain = RunProgram(Scene("observe"));
  ASSERT_EQ(plain.status, 0) << plain.err;
  for (const char* detail : {"default", "all", "none"}) {
    const Traced run(Scene("observe"), {"--api", detail});
    EXPECT_EQ(run.outcome.status, 0) << detail;
    EXPECT_EQ(run.outcome.out, plain.out) << detail;
    EXPECT_EQ(Timed(run.trace), (NameCounts{{"add", 28}})) << detail;
    EXPECT_EQ(run.trace.RowCount(store::TableId::kernels), 28) << detail;
  }
}

TEST(OpenCl, BookkeepingCallsAreRecordedOnRequest) {
  const auto calls = [](const char* detail) {
    return CountByName<CallRow>(Traced(Scene("shapes"), {"--api", detail}).trace);
  };
  NameCounts usual = calls("default");
  EXPECT_EQ(usual["clEnqueueNDRangeKernel"], 2);
  EXPECT_EQ(usual["clBuildProgram"], 1);
  EXPECT_EQ(usual["clSetKernelArg"], 0);
  NameCounts all = calls("all");
  EXPECT_EQ(all["clSetKernelArg"], 1);
  EXPECT_EQ(all["clGetEventProfilingInfo"], 2) << "the layer's own calls must not show";
  EXPECT_EQ(calls("none"), NameCounts{});
}

TEST(OpenCl, AllButTheDirect3dEntriesAreCoveredAndOnlyOnce) {
  EXPECT_EQ(Traced(Scene("table"), {"--api", "all"}).outcome.out, "16 0");
}

TEST(OpenCl, KernelsHaveTheirShapeAndTheDriversDuration) {
  const Traced run(Scene("shapes"));
  EXPECT_THAT(Lines<KernelRow>(run,
                               [](const KernelRow& k) {
                                 if (k.grid_x == kNull) return fmt::format("{}", k.work_items);
                                 return fmt::format("{}: {}x{}x{} of {}x{}x{}", k.work_items,
                                                    k.grid_x, k.grid_y, k.grid_z, k.block_x,
                                                    k.block_y, k.block_z);
                               }),
              ElementsAre("153600: 64x100x1 of 8x3x1", "8", "1: 1x1x1 of 1x1x1"));
  const KernelRow first = std::ranges::min(run.All<KernelRow>(), {}, &KernelRow::correlation);
  const double drivers_ns = std::stod(run.outcome.out);
  EXPECT_NEAR(static_cast<double>(first.end_ns - first.start_ns), drivers_ns, drivers_ns / 100);
}

TEST(OpenCl, TransfersAndAllocationsHaveTheirSizes) {
  const Traced run(Scene("transfers"));
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  const auto work = [](const auto& row, store::Text detail) {
    EXPECT_NE(row.start_ns, kNull) << row.call.view;
    return fmt::format("{} {} {}", row.call.view.substr(9), detail.view, row.bytes);
  };
  EXPECT_THAT(
      Lines<store::CopyRow>(run, [&](const auto& copy) { return work(copy, copy.direction); }),
      ElementsAre("WriteBuffer HtoD 101", "ReadBuffer DtoH 102", "CopyBuffer DtoD 103",
                  "WriteBufferRect HtoD 15", "ReadBufferRect DtoH 15", "CopyBufferRect DtoD 15",
                  "MapBuffer DtoH 201", "UnmapMemObject HtoD 0", "MapBuffer DtoH 202",
                  "UnmapMemObject HtoD 202", "MapBuffer DtoH 0", "UnmapMemObject HtoD 204",
                  "MigrateMemObjects HtoD 5000", "WriteImage HtoD 60", "ReadImage DtoH 60",
                  "CopyImageToBuffer DtoD 60", "CopyBufferToImage DtoD 60", "SVMMemcpy HtoD 301",
                  "SVMMemcpy DtoH 302"));
  EXPECT_THAT(
      Lines<store::MemsetRow>(run, [&](const auto& fill) { return work(fill, fill.memory); }),
      ElementsAre("FillBuffer device 104", "FillImage array 60", "SVMMemFill managed 303"));
  EXPECT_THAT(
      Lines<store::AllocationRow>(
          run, [](const auto& row) { return fmt::format("{} {}", row.operation.view, row.bytes); }),
      ElementsAre("allocate 4096", "allocate 5000", "allocate 1024", "allocate 6000", "free 6000",
                  "free 1024", "free 5000"));
}

TEST(OpenCl, ReusedHandlesGetTheirOwnNamesAndNumbers) {
  const Traced run(Scene("reuse"));
  EXPECT_EQ(Timed(run.trace), (NameCounts{{"add", 100}, {"twice", 100}}));
  std::set<int64_t> streams;
  for (const KernelRow& kernel : run.All<KernelRow>()) streams.insert(kernel.stream);
  EXPECT_EQ(streams.size(), 200);
}

TEST(OpenCl, CommandsThatNeverRunHoldNothingUp) {
  const Traced run(Scene("stuck"));
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_EQ(Timed(run.trace), (NameCounts{{"add", 1000}}));
  EXPECT_EQ(CountByName<KernelRow>(run.trace)["twice"], 2);
}

TEST(OpenCl, AFailedCommandIsNamed) {
  const Traced run(Scene("fail"));
  EXPECT_EQ(run.outcome.out, RunProgram(Scene("fail")).out);
  EXPECT_EQ(Timed(run.trace), NameCounts{});
  EXPECT_THAT(run.Complaints(), HasSubstr("opencl_command_failed x1: add ended with OpenCL error"));
}

TEST(OpenCl, ThreadsLoseNothing) {
  EXPECT_EQ(Timed(Traced(Scene("threads")).trace), (NameCounts{{"add", 8001}}));
}

TEST(OpenCl, AChildRecordsItsOwnLaunchesAndNotItsParents) {
  const Traced run(Scene("fork"), {}, {.environment = {"POCL_DEVICES=basic"}});
  EXPECT_EQ(Timed(run.trace), (NameCounts{{"add", 7}, {"twice", 5}}));
  const auto parents = FirstNamed<KernelRow>(run.trace, "add");
  const auto childs = FirstNamed<KernelRow>(run.trace, "twice");
  EXPECT_NE(childs.process, parents.process);
  EXPECT_EQ(childs.device, parents.device);
}

TEST(OpenCl, ALaunchInALateExitHandlerIsTimed) {
  EXPECT_EQ(Timed(Traced(Scene("late")).trace), (NameCounts{{"add", 2}}));
}

TEST(OpenCl, OnlyCallsThatBeginWhileCaptureIsOnAreRecorded) {
  const Traced run(Scene("window"));
  EXPECT_EQ(CountByName<KernelRow>(run.trace), (NameCounts{{"add", 5}}));
  EXPECT_EQ(Timed(run.trace), (NameCounts{{"add", 5}}));
}

Outcome RunAlone(const char* scene, const TempDir& folder) {
  return RunProgram(Scene(scene),
                    {folder.path(), {"WARPGLASS_EXECUTABLE=" + BuildPath("bin/warpglass")}});
}

TEST(OpenCl, IsRecordedBetweenStartAndStop) {
  const TempDir folder;
  EXPECT_EQ(RunAlone("start", folder).out, "0 0 ");
  EXPECT_EQ(Timed(store::Trace::Open(folder / "started.wg")), (NameCounts{{"add", 5}}));
}

TEST(OpenCl, StartIsRefusedOnceItIsInUse) {
  const TempDir folder;
  EXPECT_THAT(RunAlone("start-after-use", folder).out, HasSubstr("OpenCL is in use already"));
  EXPECT_FALSE(std::filesystem::exists(folder / "started.wg"));
}

}  // namespace
}  // namespace wg::test
