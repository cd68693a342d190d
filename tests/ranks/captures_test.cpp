// Real NCCL jobs. captures/README.md says how they were recorded.
#include "import/import.h"
#include "jobs.h"
#include "support/paths.h"

namespace wg::analysis {
namespace {

Trace Capture(const std::string& name) {
  return import::OpenPaths({test::SourcePath("tests/ranks/captures/" + name)});
}

struct Faulty {
  const char* name;
  const char* cause;
  // The mean step that the program printed, less that of the healthy run.
  double cost_ms;
};

// As `trace --pid` records a job: too late for NCCL's ranges.
Trace WithKernelsAlone(const Trace& trace) {
  TraceBuilder copy;
  store::ForEachTable([&]<class Row>(const Row&) {
    if (Row::kTable == store::TableId::collectives || Row::kTable == store::TableId::communicators)
      return;
    store::Scan<Row>(trace, store::kAllColumns, [&](const Row& row) { copy.Add(row); });
  });
  return copy.Build();
}

TEST(RankCaptures, KernelsAloneShowTheStragglerOnASharedGpu) {
  for (const char* name : {"ddp-sleep.wg", "ddp-loader.wg", "fsdp-sleep.wg"}) {
    const Report report = Explain(WithKernelsAlone(Capture(name)));
    EXPECT_EQ(First(report, "advice", "kind"), "straggler") << name;
    EXPECT_EQ(First(report, "advice", "job_rank"), "1") << name;
  }
  for (const char* name : {"ddp-none.wg", "fsdp-none.wg"}) {
    EXPECT_THAT(Cells(Explain(WithKernelsAlone(Capture(name))), "advice", {"kind"}),
                Not(HasSubstr("straggler")));
  }
}

TEST(RankCaptures, EachFaultIsBlamedFirstOnItsRankAndLine) {
  constexpr double kDdpMs = 20.601, kFsdpMs = 24.761;
  for (const auto& [name, cause, cost_ms] : {
           Faulty{"ddp-sleep", "extra work on the host at train.py:74", 42.417 - kDdpMs},
           Faulty{"ddp-loader", "the input pipeline at train.py:32", 40.253 - kDdpMs},
           Faulty{"ddp-gpu", "extra work on the GPU at train.py:76", 67.973 - kDdpMs},
           Faulty{"fsdp-sleep", "extra work on the host at train.py:74", 48.688 - kFsdpMs},
           Faulty{"fsdp-loader", "the input pipeline at train.py:32", 54.008 - kFsdpMs},
           Faulty{"fsdp-gpu", "extra work on the GPU at train.py:76", 72.397 - kFsdpMs},
       }) {
    SCOPED_TRACE(name);
    const Trace trace = Capture(std::string(name) + ".wg");
    const Report report = Explain(trace);
    EXPECT_EQ(First(report, "verdict", "bound"), "straggler");
    EXPECT_THAT(First(report, "verdict", "text"),
                HasSubstr(std::string("rank 1 is late in every step, because of ") + cause));
    EXPECT_EQ(First(report, "advice", "job_rank"), "1");
    EXPECT_THAT(cause, testing::EndsWith(" at " + First(report, "advice", "where")));
    EXPECT_NEAR(Number(report, "advice", "step_saving_ns") / 1e6, cost_ms, 0.25 * cost_ms);
  }
}

TEST(RankCaptures, AHealthyJobHasNoStragglerAndNoHang) {
  for (const char* name : {"ddp-none.wg", "fsdp-none.wg"}) {
    const Trace trace = Capture(name);
    EXPECT_THAT(Cells(Explain(trace), "advice", {"kind"}), Not(HasSubstr("straggler"))) << name;
    EXPECT_THAT(Shown(Summary(trace)), Not(testing::ContainsRegex("hung|disagree"))) << name;
  }
}

TEST(RankCaptures, AStragglerThatMovesHasALineAndNoRank) {
  const Trace trace = Capture("ddp-moving.wg");
  const Report report = Explain(trace);
  EXPECT_THAT(First(report, "verdict", "text"), HasSubstr("the late rank changes"));
  EXPECT_THAT(Cells(report, "advice", {"kind", "job_rank", "where"}),
              testing::StartsWith("straggler,,train.py:74\n"));
}

// A layer has 1024 * 1024 floats, and the model three layers. Each of two ranks makes 40 steps.
TEST(RankCaptures, SizesAreThoseOfTheTensors) {
  const Trace fsdp = Capture("fsdp-none.wg");
  EXPECT_EQ(SortedCells(ViewOf(fsdp, "collectives"), {"name", "bytes", "calls", "unmatched"}),
            "AllGather,4194304,480,0\nAllReduce,4,80,0\nReduceScatter,4194304,240,0\n");
  // DDP has one bucket in its first step, and then two.
  const Trace ddp = Capture("ddp-none.wg");
  EXPECT_THAT(SortedCells(ViewOf(ddp, "collectives"), {"name", "bytes", "calls"}),
              HasSubstr("AllReduce,12582912,2\nAllReduce,4,80\nAllReduce,4194304,78\n"
                        "AllReduce,8388608,78\n"));
}

TEST(RankCaptures, SubGroupsMessagesAndAGraphsCollectiveAreMatched) {
  const Trace trace = Capture("groups.wg");
  EXPECT_EQ(SortedCells(ViewOf(trace, "collectives"), {"name", "bytes", "members", "unmatched"}),
            "AllGather,16000,ranks 0-3,0\n"
            "AllReduce,16000,ranks 0-3,0\n"
            "AllReduce,4000,ranks 0, 1,0\n"
            "AllReduce,4000,ranks 2, 3,0\n"
            "AllToAll,16000,ranks 0-3,0\n"
            "Broadcast,8000,ranks 0-3,0\n"
            "Recv,8000,ranks 0-3,0\n"
            "Send,8000,ranks 0-3,0\n"
            "SendRecv,8000,ranks 0-3,0\n");
  EXPECT_THAT(Cells(Explain(trace), "advice", {"kind", "job_rank", "where"}),
              testing::StartsWith("straggler,3,groups.py:28\n"));
}

TEST(RankCaptures, PyTorchsFilesOfThatProgramTellTheSame) {
  const Trace trace = Capture("groups_pytorch");
  const std::string kinds = SortedCells(ViewOf(trace, "collectives"), {"name", "bytes", "members"});
  for (const char* kind :
       {"AllGather,16000,ranks 0-3\n", "AllReduce,4000,ranks 0, 1\n", "AllReduce,4000,ranks 2, 3\n",
        "AllToAll,16000,ranks 0-3\n", "Broadcast,8000,ranks 0-3\n", "SendRecv,8000,ranks 0-3\n"}) {
    EXPECT_THAT(kinds, HasSubstr(kind));
  }
  EXPECT_THAT(Cells(Explain(trace), "advice", {"kind", "job_rank"}),
              testing::StartsWith("straggler,3\n"));
}

std::string Whereabouts(const Report& summary) {
  EXPECT_EQ(summary.sections[0].key, "hang");
  return Cells(summary, "hang_ranks", {"rank", "state", "line"});
}

TEST(RankCaptures, AStuckRankIsNamedWithItsLine) {
  for (const auto& [name, line] :
       {std::pair("ddp-stuck.wg", 80), {"fsdp-stuck.wg", 79}, {"ddp-timeout.wg", 80}}) {
    const Trace trace = Capture(name);
    EXPECT_EQ(Whereabouts(Summary(trace)), fmt::format("0,entered,{}\n1,absent,78\n", line));
  }
}

TEST(RankCaptures, ARankThatSkippedIsNamedWithTheLineThatItSkipped) {
  for (const char* name : {"ddp-skip.wg", "fsdp-skip.wg"}) {
    const Trace trace = Capture(name);
    const Report summary = Summary(trace);
    EXPECT_THAT(Whereabouts(summary), HasSubstr("1,skipped,"));
    EXPECT_THAT(Cells(summary, "hang", {"message"}),
                HasSubstr("So rank 1 skipped the AllReduce at train.py:85."));
  }
}

TEST(RankCaptures, TheKernelThatATimeoutEndedIsNoSlowTransfer) {
  const Trace trace = Capture("ddp-timeout.wg");
  const Report report = Explain(trace);
  EXPECT_EQ(report.sections[0].key, "hang");
  // With the 8 s of the hang, the mean step would be eight times the typical one.
  EXPECT_LT(Number(report, "verdict", "baseline_step_ns"),
            1.5 * Number(report, "verdict", "step_ns"));
}

}  // namespace
}  // namespace wg::analysis
