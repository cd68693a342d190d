#include <gmock/gmock.h>

#include <filesystem>

#include "stacks/fixture.h"
#include "support/by_name.h"
#include "support/traced.h"

namespace wg::test {
namespace {

using store::MarkRow;
using store::RangeRow;
using testing::HasSubstr;

class Nvtx : public testing::Test {
 protected:
  void SetUp() override {
#ifndef WARPGLASS_HAS_NVTX
    GTEST_SKIP() << "the NVTX headers are not installed";
#endif
  }

  static Command Scene(const char* name) { return {BuildPath("tests/nvtx/nvtx_program"), name}; }

  static Outcome RunAlone(const char* scene, const TempDir& folder) {
    return RunProgram(Scene(scene),
                      {folder.path(), {"WARPGLASS_EXECUTABLE=" + BuildPath("bin/warpglass")}});
  }
};

TEST_F(Nvtx, EveryFormOfNameArrivesAsUtf8) {
  const Traced run(Scene("forms"));
  EXPECT_EQ(CountByName<RangeRow>(run.trace), (NameCounts{{"push A", 1},
                                                          {"push W \u00e9\u20ac\U0001F600", 1},
                                                          {"push Ex", 1},
                                                          {"push Ex W", 1},
                                                          {"registered A", 1},
                                                          {"registered W", 1},
                                                          {"start A", 1},
                                                          {"start W", 1},
                                                          {"start Ex", 1}}));
  EXPECT_EQ(CountByName<MarkRow>(run.trace),
            (NameCounts{{"mark A", 1}, {"mark W \ufffd", 1}, {"mark Ex", 1}}));
  for (const RangeRow& range : run.All<RangeRow>()) EXPECT_GE(range.end_ns, range.start_ns);
}

TEST_F(Nvtx, EachDomainHasItsOwnStack) {
  const Traced run(Scene("domains"));
  EXPECT_EQ(run.outcome.out, "0 0 0 1 0 0 -1 1 0 ");
  const auto range = [&](const char* name) { return FirstNamed<RangeRow>(run.trace, name); };
  const auto mark = FirstNamed<MarkRow>(run.trace, "between");
  EXPECT_EQ(range("a").domain.view, "first");
  EXPECT_EQ(range("b").domain.view, "second");
  EXPECT_EQ(range("c").domain.view, "first");
  EXPECT_EQ(range("outer").domain.view, "");
  EXPECT_EQ(mark.domain.view, "second");
  EXPECT_LE(range("a").end_ns, mark.time_ns);
  EXPECT_LE(mark.time_ns, range("b").end_ns);
  EXPECT_LE(range("b").end_ns, range("inner").end_ns);
}

TEST_F(Nvtx, LibrariesShareDomainsOfOneName) {
  const Traced run(Scene("libraries"));
  EXPECT_EQ(run.outcome.out, "0 1 1 0 ");
  const auto inner = FirstNamed<RangeRow>(run.trace, "from the library");
  EXPECT_EQ(inner.domain.view, "shared");
  EXPECT_GE(inner.end_ns, inner.start_ns);
}

TEST_F(Nvtx, ThreadsKeepTheirRangesAndNames) {
  const Traced run(Scene("threads"));
  EXPECT_EQ(CountByName<RangeRow>(run.trace),
            (NameCounts{{"even", 40'000}, {"odd", 40'000}, {"handed over", 1}}));
  const auto range = FirstNamed<RangeRow>(run.trace, "handed over");
  EXPECT_EQ(range.thread, FirstNamed<store::ThreadRow>(run.trace, "the main thread").thread);
  EXPECT_EQ(range.end_thread, FirstNamed<store::ThreadRow>(run.trace, "a resource").thread);
  EXPECT_EQ(CountByName<store::ThreadRow>(run.trace)["a worker"], 4);
}

TEST_F(Nvtx, StreamsAreNamedThroughEitherCudaApi) {
  const Traced run({BuildPath("tests/nvtx/nvtx_streams")});
  std::map<int64_t, std::string> names;
  for (const auto& stream : run.All<store::StreamRow>()) names[stream.stream] = stream.name.view;
  EXPECT_EQ(names,
            (decltype(names){
                {101, "driver A"}, {102, "driver W"}, {103, "runtime A"}, {104, "runtime W"}}));
  EXPECT_EQ(run.Diagnostics()["unknown_stream_named"], 1);
}

TEST_F(Nvtx, AnOpenClQueueIsNamed) {
  const Traced run({BuildPath("tests/nvtx/nvtx_queue")});
  EXPECT_EQ(FirstNamed<store::StreamRow>(run.trace, "uploads").stream,
            run.All<store::SyncRow>().at(0).stream);
}

// It builds no kernel, so it also runs under an emulator.
TEST_F(Nvtx, ACallInsideARangeHasItsNativeStack) {
  const Stacked run({BuildPath("tests/nvtx/nvtx_queue")});
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  const auto wait = run.All<store::SyncRow>().at(0);
  const auto labels = run.Labels(wait);
  ASSERT_GE(labels.size(), 4U);
  EXPECT_EQ(labels[0], "Await (" + Marked("tests/nvtx/queue.c", "finish") + ")");
  EXPECT_EQ(labels[1], "main (" + Marked("tests/nvtx/queue.c", "await") + ")");
  EXPECT_EQ(labels.back(), "_start");
  const RangeRow range = FirstNamed<RangeRow>(run.trace, "waiting");
  EXPECT_LE(range.start_ns, wait.start_ns);
  EXPECT_GE(range.end_ns, wait.end_ns);
}

TEST_F(Nvtx, MistakesDoNoHarm) {
  const Traced run(Scene("mistakes"));
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_EQ(run.outcome.out, "-1 0 1 2 3 4 ");
  EXPECT_EQ(run.Diagnostics()["range_not_open"], 2);
  EXPECT_EQ(run.trace.RowCount(store::TableId::ranges), 6);
  EXPECT_FALSE(CountByName<RangeRow>(run.trace).contains("not to be read"));
  EXPECT_EQ(FirstNamed<RangeRow>(run.trace, "never popped").end_ns, store::kNull);
}

TEST_F(Nvtx, HandlesAndLevelsSurviveAFork) {
  const Traced run(Scene("fork"));
  EXPECT_EQ(run.outcome.out, "1 1 0 ");
  EXPECT_EQ(run.Diagnostics()["range_not_open"], 0);
  EXPECT_EQ(CountByName<RangeRow>(run.trace),
            (NameCounts{{"in the parent", 1}, {"in the child", 1}}));
  const auto childs = FirstNamed<RangeRow>(run.trace, "in the child");
  EXPECT_EQ(childs.domain.view, "inherited");
  EXPECT_NE(childs.process, FirstNamed<RangeRow>(run.trace, "in the parent").process);
}

TEST_F(Nvtx, ARangeOfAnyKindTriggersCapture) {
  const Traced run(Scene("steps"), {"--capture-range", "step"});
  EXPECT_EQ(
      CountByName<MarkRow>(run.trace),
      (NameCounts{{"in 0", 1}, {"in 1", 1}, {"in 2", 1}, {"in 3", 1}, {"in 4", 1}, {"in 5", 1}}));
  EXPECT_EQ(CountByName<RangeRow>(run.trace), (NameCounts{{"whole run", 1}, {"step", 12}}));
}

TEST_F(Nvtx, DoesNothingWhenTheRecorderHasGone) {
  const Outcome outcome = RunProgram(
      Scene("libraries"), {.environment = {"NVTX_INJECTION64_PATH=" +
                                           BuildPath("lib/warpglass/libwarpglass_probe.so")}});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, RunProgram(Scene("libraries")).out);
}

TEST_F(Nvtx, IsRecordedAfterStart) {
  const TempDir folder;
  EXPECT_EQ(RunAlone("start-before-use", folder).out, "0 0 ");
  EXPECT_EQ(CountByName<MarkRow>(store::Trace::Open(folder / "started.wg")),
            (NameCounts{{"after the start", 1}}));
}

TEST_F(Nvtx, AStartAfterItsFirstUseSaysWhatIsMissing) {
  const TempDir folder;
  EXPECT_EQ(RunAlone("start-after-use", folder).out, "0 0 ");
  EXPECT_EQ(Recorded(folder / "started.wg").Diagnostics()["started_too_late"], 1);
}

}  // namespace
}  // namespace wg::test
