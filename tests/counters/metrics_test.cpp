#include "counters/fixture.h"
#include "nvidia/counters/abi.h"

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>

// Where these have several fields, the last one's place shows that all before it agree.
#define SAME_END(Ours, ours, Theirs, theirs) \
  static_assert(offsetof(wg::nvidia::abi::Ours, ours) == offsetof(CUpti_##Theirs##_Params, theirs))
SAME_END(ProfilerHostInitialize, host, Profiler_Host_Initialize, pHostObject);
SAME_END(ProfilerHostGetMetricProperties, type, Profiler_Host_GetMetricProperties, metricType);
SAME_END(ProfilerHostEvaluateToGpuValues, values, Profiler_Host_EvaluateToGpuValues, pMetricValues);
SAME_END(RangeProfilerSetConfig, target_level, RangeProfiler_SetConfig, targetNestingLevel);
SAME_END(RangeProfilerGetCounterDataSize, size, RangeProfiler_GetCounterDataSize, counterDataSize);
SAME_END(PmSamplingSetConfig, trigger, PmSampling_SetConfig, triggerMode);
SAME_END(PmSamplingDecodeData, overflow, PmSampling_DecodeData, overflow);
SAME_END(PmSamplingCounterDataGetSampleInfo, end_ns, PmSampling_CounterData_GetSampleInfo,
         endTimestamp);
#endif

namespace wg::test {
namespace {

using testing::HasSubstr;

Outcome Metrics(const Command& words) {
  return Warpglass(Command{"metrics", "--format", "csv", "--chip"} + words);
}

TEST_F(WithCupti, SearchesNamesAndDescriptions) {
  constexpr const char* kRow = "dram__bytes_read.sum,byte,# of bytes read from DRAM";
  EXPECT_THAT(Metrics({"gh100", "dram*read"}).out, HasSubstr(kRow));
  EXPECT_THAT(Metrics({"GH100", "read from dram"}).out, HasSubstr(kRow));
  EXPECT_THAT(Metrics({"GH100", "dram__bytes_read"}).out, HasSubstr(".sum.per_second,byte/second"));
  EXPECT_THAT(Metrics({"GH100", "lts__t_sector_hit_rate"}).out, HasSubstr(".pct,percent"));
  EXPECT_THAT(Metrics({"GH100", "nonsense"}).err, HasSubstr("no metric of a GH100 matches"));
  EXPECT_EQ(Metrics({"GH1000"}).status, 2);
}

// As in a pip environment, whose folders are on no library path.
TEST_F(WithCupti, CuptisHelperIsTakenFromBesideIt) {
  const TempDir folder;
  for (const std::string name : {"libcupti.so", "libnvperf_host.so"})
    std::filesystem::create_symlink(BuildPath("lib/warpglass/cupti/" + name), folder / name);
  const Outcome outcome =
      Warpglass({"metrics", "--chip", "gh100", "dram__bytes_read"},
                {.environment = {"WARPGLASS_CUPTI=" + folder / "libcupti.so", "LD_DEBUG=libs"}});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::HasSubstr("calling init: " + folder / "libnvperf_host.so"));
}

TEST_F(WithCupti, CountsPassesAndTakesPapiSpellings) {
  const Outcome one = Metrics(
      {"GH100", "-m", "cuda:::sm__ctas_launched.sum:device=0,cuda:::dram__bytes_read:stat=sum"});
  EXPECT_THAT(one.out, HasSubstr("\nsm__ctas_launched.sum,cta,1,1,"));
  EXPECT_THAT(one.out, HasSubstr("\ndram__bytes_read.sum,byte,1,1,"));
  EXPECT_THAT(Metrics({"GH100", "-m", "lts__t_sector_hit_rate.pct"}).err, HasSubstr("2 passes"));
}

TEST_F(WithCupti, EverySetWorksOnOtherChips) {
  for (const char* chip : {"GA100", "AD102", "GH100"}) {
    for (const char* set : {"basic", "memory", "compute", "occupancy", "roofline"}) {
      EXPECT_GE(std::ranges::count(Metrics({chip, "--set", set}).out, '\n'), 9) << chip << set;
    }
  }
}

TEST_F(WithCupti, AMisspeltMetricIsRefusedBeforeTheCommandStarts) {
  const TempDir folder;
  for (const Command& command : {Command{"counters"}, Command{"trace", "--counters"}}) {
    for (const char* name : {"dram__byte_read.sum", "dram__bytes_read", "dram__bytes_read.sun"}) {
      const Outcome outcome = Warpglass(command + Command{"-m", name, "--", "touch", "started"},
                                        {.folder = folder.path()});
      EXPECT_EQ(outcome.status, 2);
      EXPECT_THAT(outcome.err, HasSubstr("Near matches: dram__bytes_read.sum"));
    }
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(MockGpus, CombinationsThatCannotWorkAreRefused) {
  const TempDir folder;
  RunOptions how = Machine();
  how.folder = folder.path();
  for (const auto& [words, reason] : std::vector<std::pair<Command, std::string>>{
           {{"counters", "--kernels", "a", "--ranges", "b"}, "either single kernels or whole"},
           {{"counters", "--set", "all"}, "There are basic, memory"},
           {{"trace", "-m", "dram__bytes_read.sum"}, "need --counters"},
           {{"trace", "--counters", "-m", "lts__t_sector_hit_rate.pct"}, "sampling has only one"},
           {{"trace", "--counters", "-m", "sm__ops_path_tensor_src_fp8.sum"}, "cannot sample"}}) {
    const Outcome outcome = Warpglass(words + Command{"--", "true"}, how);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace wg::test
