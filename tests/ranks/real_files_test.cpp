// Other people's files, which are not in the repository: ../shared holds them.
#include <filesystem>

#include "import/import.h"
#include "jobs.h"
#include "support/paths.h"

namespace wg::analysis {
namespace {

class RealRankFiles : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder_)) GTEST_SKIP() << folder_ << " is absent";
  }
  Trace Open(std::vector<std::string> names) const {
    for (std::string& name : names) name.insert(0, folder_);
    return import::OpenPaths(names);
  }

 private:
  std::string folder_ = test::SourcePath("../shared/");
};

TEST_F(RealRankFiles, ASlowLoaderIsFoundFromTheOtherRanksWait) {
  const Trace trace = Open({"faults/files/straggler"});
  const Report report = Explain(trace);
  EXPECT_EQ(First(report, "verdict", "bound"), "straggler");
  EXPECT_THAT(Cells(report, "advice", {"kind", "job_rank"}),
              testing::StartsWith("straggler,1\ninput_pipeline,1\n"));
}

TEST_F(RealRankFiles, FrameworksOwnKernelsAreCommunication) {
  const Trace trace = Open({"faults/files/custom_collectives.json"});
  EXPECT_EQ(Cells(ViewOf(trace, "ranks"), {"compute_ns", "transfer_ns"}), "100000,500000\n");
}

TEST_F(RealRankFiles, TwoSampledRanksOfALargerJobAreMatched) {
  const Trace trace =
      Open({"traces/hta/sampled_rank-0.json.gz", "traces/hta/sampled_rank-1.json.gz"});
  EXPECT_THAT(Cells(ViewOf(trace, "collective-calls"), {"name", "rank", "wait_ns", "last_rank"}),
              HasSubstr("AllReduce,0,22328000,1\n"));
}

}  // namespace
}  // namespace wg::analysis
