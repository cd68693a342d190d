// Imported work inherits ranges as recorded work does.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "import/samples.h"

namespace wg::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Events of PyTorch's profiler, with times in microseconds.
class Profile {
 public:
  Profile& Operator(std::string_view name, int thread, int at) {
    return Add("cpu_op", name, thread, at, 9);
  }
  Profile& Call(std::string_view name, int thread, int at, int duration = 2) {
    ++correlation_;
    return Add("cuda_runtime", name, thread, at, duration);
  }
  // These belong to the latest call.
  Profile& Kernel(std::string_view name, int at, int node = 0) {
    return Add("kernel", name, 7, at, 1, node);
  }
  Profile& Copy(int at) { return Add("gpu_memcpy", "copy", 7, at, 1); }

  Profile& Launch(std::string_view name, int thread, int at, int duration = 2) {
    return Call("cudaLaunchKernel", thread, at, duration).Kernel(name, at + 50);
  }
  Profile& Capture(int at, const std::vector<std::string_view>& calls) {
    Call("cudaStreamBeginCapture", 1, at);
    for (const std::string_view call : calls) Call(call, 1, at += 10);
    return Call("cudaStreamEndCapture", 1, at + 10);
  }

  store::Trace Import() const { return ImportBytes("[" + events_.substr(1) + "]"); }

 private:
  Profile& Add(std::string_view category, std::string_view name, int thread, int at, int duration,
               int node = 0) {
    events_ += fmt::format(
        R"(,{{"ph": "X", "cat": "{}", "name": "{}", "pid": 9, "tid": {}, "ts": {}, "dur": {},)"
        R"( "args": {{"correlation": {}, "graph node id": {}}}}})",
        category, name, thread, at, duration, correlation_, node);
    return *this;
  }

  std::string events_;
  int correlation_ = 0;
};

std::string OriginsOf(const store::Trace& trace) {
  return Rows(trace, "origins", "origin,kind,thread,time_ns,parent");
}

TEST(ImportedOrigins, TheAutogradThreadWorksForTheLastThreadToLaunch) {
  for (const char* name : {"autograd::engine::evaluate_function: MmBackward0", "NllLossBackward"}) {
    Profile profile;
    profile.Operator("aten::mm", 1, 10).Launch("first loss", 1, 11);
    profile.Operator("aten::mm", 2, 21).Operator(name, 2, 20).Launch("first gradient", 2, 22);
    profile.Launch("second loss", 3, 30).Launch("second gradient", 2, 40);
    const store::Trace trace = profile.Import();
    EXPECT_EQ(Rows(trace, "kernels", "name,origin"),
              "first gradient|1\nfirst loss|\nsecond gradient|2\nsecond loss|\n");
    EXPECT_EQ(OriginsOf(trace), "1|backward|1||\n2|backward|3||\n");
  }
}

TEST(ImportedOrigins, AThreadThatLaunchesDuringThePassIsNotItsCaller) {
  Profile profile;
  profile.Launch("loss", 1, 10).Launch("prefetch", 3, 15).Operator("MmBackward0", 2, 20);
  profile.Launch("gradient", 2, 21, 8).Launch("prefetch", 3, 23).Launch("gradient", 2, 40);
  EXPECT_EQ(OriginsOf(profile.Import()), "1|backward|1||\n");
  EXPECT_THAT(Rows(profile.Import(), "diagnostics", "code"), Not(HasSubstr("guessed")));
  EXPECT_THAT(Rows(profile.Launch("rival", 1, 25).Import(), "diagnostics", "code"),
              HasSubstr("backward_caller_guessed"));
}

TEST(ImportedOrigins, AThreadThatRunsItsOwnBackwardPassHasNoCaller) {
  Profile profile;
  profile.Launch("other", 3, 5).Operator("aten::mm", 1, 10).Operator("MmBackward0", 1, 20);
  EXPECT_EQ(OriginsOf(profile.Launch("gradient", 1, 21).Import()), "");
}

TEST(ImportedOrigins, AReplayIsTiedToTheCaptureWithAsManyKernels) {
  Profile profile;
  profile.Capture(100, {"cudaLaunchKernel", "cudaMemcpyAsync", "cuLaunchKernelEx"});
  profile.Capture(200, {"cudaLaunchKernel"});
  for (const int at : {300, 400}) {
    profile.Call("cudaGraphLaunch", 1, at).Kernel("b", at + 30).Copy(at + 20).Kernel("a", at + 10);
  }
  const store::Trace trace = profile.Import();
  EXPECT_EQ(Rows(trace, "kernels", "name,origin"), "a|1\na|1\nb|3\nb|3\n");
  EXPECT_EQ(Rows(trace, "copies", "origin"), "2\n2\n");
  EXPECT_EQ(OriginsOf(trace), "1|capture|1|110000|\n2|capture|1|120000|\n3|capture|1|130000|\n");
}

TEST(ImportedOrigins, AReplayIsNotTiedByGuessing) {
  const auto expect_untied = [](Profile profile) {
    const store::Trace trace =
        profile.Call("cudaGraphLaunch", 1, 300).Kernel("a", 310).Kernel("b", 320).Import();
    EXPECT_EQ(OriginsOf(trace), "");
    EXPECT_THAT(Rows(trace, "diagnostics", "code"), HasSubstr("unknown_capture"));
  };
  const std::vector<std::string_view> two = {"cudaLaunchKernel", "cudaLaunchKernel"};
  expect_untied(Profile().Capture(100, two).Capture(200, two));
  expect_untied(Profile().Capture(400, two));
  expect_untied(Profile().Capture(100, {"cudaLaunchKernel"}));
  expect_untied(Profile().Capture(100, {two[0], "cudaStreamWaitEvent", two[1]}));
}

TEST(ImportedOrigins, NumberedNodesMayRunInAnyOrder) {
  Profile profile;
  profile.Capture(100, {"cudaLaunchKernel", "cudaStreamWaitEvent", "cudaLaunchKernel"});
  profile.Call("cudaGraphLaunch", 1, 300).Kernel("second", 310, 6).Kernel("first", 320, 5);
  EXPECT_EQ(Rows(profile.Import(), "kernels", "name,origin"), "first|1\nsecond|2\n");
}

TEST(ImportedOrigins, NsightSystemsNamesItsAutogradThreadsAndShowsNodesBeingMade) {
  const store::Trace trace = ImportBytes(SqliteFile(R"(
    CREATE TABLE StringIds (id, value);
    INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'cudaGraphLaunch_v10000'),
      (3, 'pt_autograd_0'), (4, 'loss'), (5, 'gradient'), (6, 'node'), (7, 'looped');
    CREATE TABLE ThreadNames (nameId, globalTid);
    INSERT INTO ThreadNames VALUES (3, 9 << 24 | 2);
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 11, 9 << 24 | 1, 1, 1),
      (20, 21, 9 << 24 | 2, 2, 1), (30, 35, 9 << 24 | 2, 3, 1), (50, 51, 9 << 24 | 1, 4, 2);
    CREATE TABLE CUDA_GRAPH_NODE_EVENTS (start, globalTid, graphNodeId, originalGraphNodeId);
    INSERT INTO CUDA_GRAPH_NODE_EVENTS VALUES (31, 9 << 24 | 2, 1 << 32, NULL),
      (40, 9 << 24 | 1, 2 << 32, NULL), (41, 9 << 24 | 1, 2 << 32, 1 << 32), (42, 9 << 24 | 1, 5, 5);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, correlationId, globalPid, shortName, graphNodeId);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (12, 13, 1, 9 << 24, 4, NULL),
      (22, 23, 2, 9 << 24, 5, NULL), (52, 53, 4, 9 << 24, 6, 2 << 32), (54, 55, 4, 9 << 24, 7, 5);)"));
  EXPECT_EQ(Rows(trace, "kernels", "name,origin"), "gradient|2\nlooped|\nloss|\nnode|1\n");
  EXPECT_EQ(OriginsOf(trace), "1|capture|2|31|2\n2|backward|1||\n");
}

}  // namespace
}  // namespace wg::test
