// Programs whose work CUPTI does not show as it is, and what their traces must hold. Each case runs
// on a GPU, and is replayed from the saved feed of its name.
#pragma once

#include "analysis/cells.h"
#include "analysis/explain/explain.h"
#include "analysis/table/arrange.h"
#include "analysis/views/views.h"
#include "support/traced.h"

namespace wg::test::unseen {

using namespace analysis;
using namespace store;
using analysis::Cells;
using testing::ContainsRegex;
using testing::Each;
using testing::Pair;

inline double Number(const std::string& cells) { return std::stod(cells); }

inline std::string Verdict(const Recorded& run, const char* field) {
  return Cells(Explain(Selection(run.trace), {}), "verdict", {field});
}

inline std::map<std::string, int> SyncKinds(const Recorded& run) {
  std::map<std::string, int> kinds;
  for (const SyncRow& sync : run.All<SyncRow>()) ++kinds[std::string(sync.kind.view)];
  return kinds;
}

inline void GraphLoop(const Recorded& run) {
  std::map<int64_t, int> passes;
  for (const CallRow& call : run.Named<CallRow>("cudaGraphLaunch")) passes[call.correlation] = 0;
  for (const KernelRow& kernel : run.Named<KernelRow>("loop_body")) ++passes[kernel.correlation];
  EXPECT_EQ(passes.size(), 15U);
  EXPECT_THAT(passes, Each(Pair(testing::_, 10)));
  EXPECT_EQ(run.TimedKernels(), 165);
  EXPECT_EQ(run.Complaints(), "");
  EXPECT_FALSE(run.Diagnostics().contains("work_without_call"));
}

inline void GraphLoopInWindows(const Recorded& run) {
  GraphLoop(run);
  // The 0.8 s between the windows is no idle time.
  EXPECT_GT(Number(Verdict(run, "busy_share")), 0.3);
  EXPECT_GT(Number(Cells(DevicesView(run.trace), {"busy_share"})), 0.3);
}

inline void GraphUpdate(const Recorded& run) {
  EXPECT_EQ(Cells(Arrange(RangesView(run.trace), {"kernels"}), {"name", "kernels"}),
            "third,6\nsecond,4\nfirst,2\n");
}

inline void HeldByHostFunctions(const Recorded& run) {
  EXPECT_EQ(SyncKinds(run)["host function"], 20);
  EXPECT_EQ(Verdict(run, "bound"), "host_function\n");
  EXPECT_THAT(Verdict(run, "text"), HasSubstr("mostly while a stream waited"));
  EXPECT_NEAR(Number(Verdict(run, "replay_error")), 0, 0.05);
  EXPECT_EQ(run.Complaints(), "");
}

// Every sync of these is for a host function.
inline void HostFunctions(const Recorded& run) {
  HeldByHostFunctions(run);
  EXPECT_THAT(Cells(Explain(Selection(run.trace), {}), "advice", {"kind"}), Not(HasSubstr("sync")));
}

inline void ValueWaits(const Recorded& run) {
  EXPECT_EQ(SyncKinds(run)["value"], 20);
  EXPECT_EQ(Verdict(run, "bound"), "value_wait\n");
  EXPECT_NEAR(Number(Verdict(run, "replay_error")), 0, 0.05);
}

inline void EarlyStarts(const Recorded& run) {
  EXPECT_THAT(Verdict(run, "text"),
              ContainsRegex("heaviest kernel, heavy, takes .*9[78]% without the time"));
  const auto saving_ns = [&](const char* kernel) {
    const WhatIf twice{kernel, 2};
    return Number(Cells(Explain(Selection(run.trace), {&twice, 1}), "what_if", {"saving_ns"}));
  };
  EXPECT_NEAR(saving_ns("heavy"), 10e6, 0.5e6);
  EXPECT_NEAR(saving_ns("light"), 0.2e6, 0.1e6);
  const Selection light(run.trace, {.kernels = {"light"}});
  EXPECT_NEAR(Number(Cells(KernelsView(light), {"total_ns"})) -
                  Number(Cells(KernelsView(light), {"waited_ns"})),
              0.4e6, 0.1e6);
}

inline void Polls(const Recorded& run) {
  EXPECT_EQ(run.Named<CallRow>("cudaEventQuery").size(), 10U);
  EXPECT_EQ(run.Named<CallRow>("cudaStreamQuery").size(), 10U);
  EXPECT_EQ(SyncKinds(run)["event"], 10);
  // Taken for host work, the polls would hide the gain.
  const WhatIf twice{"work", 2};
  EXPECT_NEAR(Number(Cells(Explain(Selection(run.trace), {&twice, 1}), "what_if", {"saving_ns"})),
              10e6, 1e6);
}

inline void Events(const Recorded& run) {
  EXPECT_THAT(SyncKinds(run), ElementsAre(Pair("record", 2), Pair("wait", 1)));
  const std::vector<SyncRow> syncs = run.All<SyncRow>();
  ASSERT_EQ(syncs.size(), 3U);
  EXPECT_EQ(syncs[2].stream, kNull);
  EXPECT_EQ(syncs[2].record_correlation, syncs[1].correlation);
  EXPECT_EQ(run.All<KernelRow>().size(), 0U);
}

inline void Memory(const Recorded& run) {
  EXPECT_EQ(Cells(MemoryView(run.trace), {"memory", "peak_bytes", "live_bytes"}),
            "device,1073741824,0\nmapped,268435456,0\npinned,524288,524288\n");
  EXPECT_EQ(Cells(CopiesView(run.trace), {"direction", "calls", "bytes"}), "HtoD,640,2621440\n");
  EXPECT_EQ(Cells(DevicesView(run.trace), {"copies"}), "640\n");
  EXPECT_EQ(run.Complaints(), "");
}

inline void Occupancy([[maybe_unused]] const Recorded& run) {
#ifdef WARPGLASS_CUDA
  const auto kernels = run.All<KernelRow>();
  const auto ranges = run.All<RangeRow>();
  ASSERT_EQ(kernels.size(), 5U);
  ASSERT_EQ(ranges.size(), 5U);
  std::vector<std::string_view> limits;
  for (size_t i = 0; i < kernels.size(); ++i) {
    EXPECT_NEAR(kernels[i].occupancy, Number(std::string(ranges[i].name.view)), 1e-5) << i;
    limits.push_back(kernels[i].occupancy_limit.view);
  }
  EXPECT_THAT(limits, ElementsAre("warps", "shared memory", "clusters", "clusters", "barriers"));
#else
  GTEST_SKIP() << "occupancy needs a CUDA toolkit";
#endif
}

inline void DeviceLaunches(const Recorded& run) {
  for (const char* parent : {"by graph_parent", "by kernel_parent"}) {
    const auto children = run.Named<KernelRow>(parent);
    EXPECT_EQ(children.size(), 10U) << parent;
    for (const KernelRow& child : children) EXPECT_NEAR(child.end_ns - child.start_ns, 4e6, 0.2e6);
  }
  EXPECT_EQ(run.Named<KernelRow>("by childless").size(), 0U);
  EXPECT_EQ(Verdict(run, "bound"), "gpu\n");
  EXPECT_EQ(run.Diagnostics()["device_launches"], 30);
  EXPECT_EQ(run.All<MemsetRow>().size(), 0U);
  for (const AllocationRow& row : run.All<AllocationRow>())
    EXPECT_NE(row.call.view, "cudaGraphLaunch");
}

// With no calls there are no end marks either.
inline void DeviceLaunchesWithoutCalls(const Recorded& run) {
  EXPECT_EQ(run.Named<KernelRow>("launched from").size(), 0U);
  EXPECT_NEAR(Number(Cells(DevicesView(run.trace), {"unobserved_ns"})), 80e6, 8e6);
  EXPECT_THAT(run.Complaints(), HasSubstr("unobserved"));
}

inline void OwnProfiler(const Recorded& run) {
  EXPECT_EQ(run.TimedKernels("before"), 20);
  EXPECT_EQ(run.TimedKernels("after"), 60);
  EXPECT_EQ(run.All<KernelRow>().size(), 80U);
  const auto stretches = run.All<UnobservedRow>();
  ASSERT_EQ(stretches.size(), 2U);
  const auto after = run.Named<KernelRow>("after");
  for (size_t round = 0; round < 2; ++round) {
    EXPECT_EQ(stretches[round].reason.view, "other profiler");
    EXPECT_LT(stretches[round].end_ns, after.at(30 * round).start_ns);
  }
  EXPECT_THAT(Verdict(run, "text"), HasSubstr("of the observed time"));
  EXPECT_EQ(run.Diagnostics()["cupti_taken"], 2);
}

struct Case {
  const char* name;
  Command command;  // In the build's tests/programs.
  void (*expect)(const Recorded&);
  Command options;
};
inline void PrintTo(const Case& each, std::ostream* out) { *out << each.name; }

inline auto Cases() {
  return testing::ValuesIn(std::vector<Case>{
      {"graph_loop", {"cuda_unseen", "graph_loop"}, GraphLoop},
      {"graph_loop_in_windows",
       {"cuda_unseen", "graph_loop"},
       GraphLoopInWindows,
       {"--capture-range", "api"}},
      {"graph_update", {"cuda_unseen", "graph_update"}, GraphUpdate},
      {"host_functions", {"cuda_unseen", "host_functions"}, HostFunctions},
      {"synced_host_functions", {"cuda_unseen", "synced_host_functions"}, HostFunctions},
      {"side_host_functions", {"cuda_unseen", "side_host_functions"}, HeldByHostFunctions},
      {"host_nodes", {"cuda_unseen", "host_nodes"}, HostFunctions},
      {"value_waits", {"cuda_unseen", "value_waits"}, ValueWaits},
      {"early_starts", {"cuda_unseen", "early_starts"}, EarlyStarts},
      {"polls", {"cuda_unseen", "polls"}, Polls},
      {"events", {"cuda_unseen", "events"}, Events},
      {"memory", {"cuda_unseen", "memory"}, Memory},
      {"occupancy", {"cuda_unseen", "occupancy"}, Occupancy},
      {"device_launches", {"cuda_device_launches"}, DeviceLaunches},
      {"device_launches_without_calls",
       {"cuda_device_launches"},
       DeviceLaunchesWithoutCalls,
       {"--api", "none"}},
      {"own_profiler", {"cuda_own_cupti", "linked"}, OwnProfiler}});
}

}  // namespace wg::test::unseen
