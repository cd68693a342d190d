#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/text.h"
#include "import/samples.h"

namespace wg::test {
namespace {

using testing::HasSubstr;

TEST(RocprofImport, SectionsBecomeOneProcessWithExactTimes) {
  const store::Trace trace = ImportBytes(Fixture("rocprof.json"));
  EXPECT_EQ(Rows(trace, "kernels", "name,start_ns,end_ns,device,call,call_start_ns,thread"),
            "CopyToTiles(float*)|1080123|1080456|2|hipLaunchKernel|1070300|71\n");
  EXPECT_EQ(Rows(trace, "copies", "direction,bytes,device,call"), "HtoD|4096|2|hipMemcpy\n");
  EXPECT_EQ(Rows(trace, "ranges", "name,thread,detail"), "solve|71|\n");
  EXPECT_EQ(Rows(trace, "processes", "pid"), "70\n");
  EXPECT_EQ(Rows(trace, "devices", "device,api"), "2|hip\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code,count"), "left_out|1\nleft_out|1\n");
}

TEST(RpdImport, ArrowsJoinWorkAndFramesAreNoWork) {
  const store::Trace trace = ImportBytes(Fixture("rpd.json"));
  EXPECT_EQ(Rows(trace, "kernels", "name,device,call"),
            "first|2|hipLaunchKernel\nsecond|2|hipModuleLaunchKernel\n");
  EXPECT_EQ(Rows(trace, "copies", "direction,call"), "HtoD|hipMemcpy\n");
  EXPECT_EQ(Rows(trace, "memsets", "call"), "hipMemsetAsync\n");
  EXPECT_EQ(Rows(trace, "ranges", "name,thread"), "solve|71\n");
  EXPECT_EQ(Rows(trace, "allocations", "bytes,address,call"), "4096|32512|hipMalloc\n");
  EXPECT_EQ(Rows(trace, "overheads", "name"), "OpTable::writeRows\n");
  EXPECT_EQ(Rows(trace, "samples", "name,value"), "sclk of SMI's GPU 0|800\n");
  EXPECT_EQ(Rows(trace, "processes", "pid"), "70\n");
  EXPECT_EQ(Rows(trace, "devices", "device,api"), "2|hip\n");
}

TEST(UnitraceImport, NamesGiveGridsBytesAndRanks) {
  const store::Trace trace = ImportBytes(Fixture("unitrace.json"));
  EXPECT_EQ(Rows(trace, "kernels", "name,start_ns,device,stream,grid_x,grid_y,block_x,call"),
            "stencil|1080500|0|0|64|2|256|zeCommandListAppendLaunchKernel\n");
  EXPECT_EQ(Rows(trace, "copies", "stream,bytes,direction,source_memory,call"),
            "1|4096|HtoD|pageable|zeCommandListAppendMemoryCopy\n");
  EXPECT_EQ(Rows(trace, "api_calls", "role"), "async copy\nevent sync\nlaunch\n");
  EXPECT_EQ(Rows(trace, "ranges", "name,kind"), "solve|range\n");
  EXPECT_EQ(Rows(trace, "processes", "pid,host,rank"), "70|node|3\n");
  EXPECT_EQ(Rows(trace, "devices", "name,api,uuid"), "Test GPU|level_zero|0:3a:0:0 #0\n");
}

TEST(UnitraceImport, KernelsAloneKeepTheirRankAndOpenclsSizes) {
  const store::Trace trace = ImportBytes(R"([
    {"ph": "X", "pid": 4294967295, "tid": 4294967295, "name": "gemm[SIMD16 {1000; 1; 1} {256; 1; 1}]", "cat": "gpu_op", "ts": 5, "dur": 1},
    {"ph": "M", "name": "process_name", "pid": 70, "args": {"name": "RANK 2 HOST<node>"}},
    {"ph": "M", "name": "process_name", "pid": 4294967295, "args": {"name": "RANK 2 DEVICE<node>0:3a:0:0"}},
    {"ph": "M", "name": "thread_name", "pid": 4294967295, "tid": 4294967295, "args": {"name": "Thread 70 CL Queue<0x1>"}}])");
  EXPECT_EQ(Rows(trace, "kernels", "name,grid_x,block_x"), "gemm|4|256\n");
  EXPECT_EQ(Rows(trace, "processes", "pid,rank"), "70|2\n");
  EXPECT_EQ(Rows(trace, "devices", "api"), "opencl\n");
}

TEST(TensorFlowImport, WorkCountsOnceAndLiesInItsOperator) {
  const store::Trace trace = ImportBytes(Fixture("tensorflow.json"));
  EXPECT_EQ(Rows(trace, "kernels", "name,device,stream,origin"), "MatMul|1|12|1\n");
  EXPECT_EQ(Rows(trace, "origins", "kind,time_ns"), "scope|10000\n");
  EXPECT_EQ(Rows(trace, "copies", "direction,stream"), "HtoD|13\n");
  EXPECT_EQ(Rows(trace, "ranges", "name,detail"), "MatMul|dense/MatMul\nRelu|dense/Relu\n");
  EXPECT_EQ(trace.RowCount(store::TableId::processes), 1U);
}

TEST(ProtonImport, ScopesBecomeRangesAroundTheirKernels) {
  const store::Trace trace = ImportBytes(Fixture("proton.chrome_trace"));
  EXPECT_EQ(trace.RowCount(store::TableId::kernels), 9U);
  EXPECT_EQ(Rows(trace, "ranges", "name"), "attn\nattn\nattn\nlayer\nlayer\nlayer\n");
  EXPECT_EQ(trace.RowCount(store::TableId::origins), 6U);
}

TEST(ProtonImport, EachStreamMayBeADocument) {
  const auto stream = [](int tid) {
    return fmt::format(
               R"({{"traceEvents": [{{"args": {{"call_stack": ["ROOT", "a", "k"]}}, "cat": "kernel",
        "dur": 2, "name": "k", "ph": "X", "tid": {}, "ts": 1}}]}})",
               tid) +
           "\n";
  };
  const store::Trace trace = ImportBytes(stream(7) + stream(13));
  EXPECT_EQ(Rows(trace, "kernels", "stream"), "13\n7\n");
  EXPECT_EQ(Rows(trace, "ranges", "name,start_ns,end_ns,thread"),
            "a|1000|3000|13\na|1000|3000|7\n");
  EXPECT_EQ(Rows(trace, "diagnostics"), "");
}

TEST(Dialects, TheOrderOfEventsMakesNoDifference) {
  std::mt19937 random(5);
  for (const char* name : {"rocprof.json", "unitrace.json", "tensorflow.json"}) {
    const std::string whole = Fixture(name);
    std::vector<std::string_view> events;
    for (std::string_view rest = whole; !rest.empty();) {
      const std::string_view line = TakeUntil(rest, '\n');
      if (line.find("\"ph\"") != std::string_view::npos) events.push_back(line);
    }
    const auto work_of = [](std::string_view text) {
      const store::Trace trace = ImportBytes(text);
      return Rows(trace, "kernels", "name,start_ns,device,stream,call,call_start_ns") +
             Rows(trace, "copies", "start_ns,bytes,device,call") + Rows(trace, "ranges");
    };
    for (int round = 0; round < 10; ++round) {
      std::ranges::shuffle(events, random);
      std::string shuffled = "[";
      for (const std::string_view event : events) shuffled += event;
      ASSERT_EQ(work_of(shuffled), work_of(whole)) << shuffled;
    }
  }
}

std::string RankOfMergedFile(std::string_view prefix, int device, int start) {
  return fmt::format(R"(
    {{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": "{0}100", "ts": {2}, "dur": 1, "args": {{"correlation": 1}}}},
    {{"ph": "X", "cat": "kernel", "name": "of {0}", "pid": "{0}{1}", "ts": 50, "dur": 1, "args": {{"device": {1}, "correlation": 1}}}},
    {{"ph": "X", "cat": "kernel", "name": "early {0}", "pid": "{0}{1}", "ts": 1, "dur": 1, "args": {{"device": {1}, "correlation": 0}}}},)",
                     prefix, device, start);
}

TEST(MergedRanks, EachHasItsOwnKernelsAndGpus) {
  const store::Trace trace =
      ImportBytes("[" + RankOfMergedFile("[TP02] ", 1, 3) + RankOfMergedFile("[TP01] ", 0, 2) +
                  RankOfMergedFile("[TP00] ", 0, 1));
  EXPECT_EQ(Rows(trace, "kernels", "name,process,device,call_start_ns"),
            "early [TP00] |0|0|\nearly [TP01] |1|2|\nearly [TP02] |2|1|\n"
            "of [TP00] |0|0|1000\nof [TP01] |1|2|2000\nof [TP02] |2|1|3000\n");
  EXPECT_EQ(Rows(trace, "processes", "process,pid,rank"), "0|100|0\n1|100|1\n2|100|2\n");
}

TEST(MergedRanks, PipelineStagesAreNumberedOneAfterAnother) {
  const store::Trace trace =
      ImportBytes("[" + RankOfMergedFile("[TP00-PP01] ", 0, 1) +
                  RankOfMergedFile("[TP01-PP00] ", 0, 1) + RankOfMergedFile("[TP00-PP00] ", 0, 1));
  EXPECT_EQ(Rows(trace, "processes", "rank,name"),
            "0|[TP00-PP00] 100\n1|[TP01-PP00] 100\n2|[TP00-PP01] 100\n");
}

TEST(ChromeImport, IdsJoinProcessesAndTellCountersApart) {
  const store::Trace trace = ImportBytes(R"([
    {"ph": "b", "cat": "rpc", "name": "request", "id2": {"global": "0x1"}, "pid": 1, "tid": 1, "ts": 0},
    {"ph": "e", "cat": "rpc", "name": "request", "id2": {"global": "0x1"}, "pid": 2, "tid": 2, "ts": 100},
    {"ph": "C", "name": "heap", "id": "a", "pid": 1, "ts": 1, "args": {"value": 1}},
    {"ph": "C", "name": "heap", "id": "b", "pid": 1, "ts": 2, "args": {"value": 9}},
    {"ph": "X", "cat": "kernel", "name": "sys_read", "pid": 4242, "tid": 4243, "ts": 5, "dur": 10}])");
  EXPECT_EQ(Rows(trace, "ranges", "name,end_ns,domain"),
            "request|100000|rpc\nsys_read|15000|kernel\n");
  EXPECT_EQ(Rows(trace, "samples", "name,value"), "heap[a]|1\nheap[b]|9\n");
  EXPECT_EQ(Rows(trace, "devices"), "");
}

TEST(ChromeImport, AnUnknownDevicesTrackIsNotCalledNoWork) {
  const store::Trace trace = ImportBytes(
      R"([{"ph": "X", "name": "conv", "pid": "Ascend Hardware", "tid": "Stream 2", "ts": 5, "dur": 10}])");
  EXPECT_THAT(
      Rows(trace, "diagnostics", "code,message"),
      testing::MatchesRegex("unread_work.*\"Ascend Hardware / Stream 2\", which became ranges.\n"));
}

TEST(ChromeImport, KernelsLoseWhatTheirCompilersAddToTheirNames) {
  std::string text = "[";
  for (const char* name : {"_Z5scalePfi.kd", "_ZTS10FillKernelIfE", "_Z4normPDF16bi"})
    text +=
        fmt::format(R"({{"ph": "X", "cat": "kernel", "name": "{}", "ts": 1, "dur": 1}},)", name);
  EXPECT_EQ(Rows(ImportBytes(text), "kernels", "name"),
            "FillKernel<float>\nnorm(std::bfloat16_t*, int)\nscale(float*, int)\n");
}

std::string Launch(int id, std::string_view call_us, std::string_view start_us,
                   std::string_view length_us) {
  return fmt::format(R"(
    {{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 9, "ts": {1}, "dur": 0, "args": {{"correlation": {0}}}}},
    {{"ph": "X", "cat": "kernel", "name": "k", "ts": {2}, "dur": {3}, "args": {{"correlation": {0}}}}},)",
                     id, call_us, start_us, length_us);
}

TEST(ImpossibleTimes, DoNotStretchTheRun) {
  const std::string good = "[" + Launch(1, "4000000000000", "4000000000008", "100") +
                           Launch(2, "4000000000110", "4000000000118", "100");
  for (const std::string& bad :
       {Launch(3, "0", "0", "0") + Launch(4, "0", "0", "0") + Launch(5, "0", "0", "0"),
        Launch(3, "4000000000120", "1767225600000000", "5"), Launch(3, "4000000000120", "17", "5"),
        Launch(3, "4000000000120", "4000000000130", "1767225600000000"),
        Launch(3, "-1767225600000000", "-1767225600000000", "0")}) {
    const store::Trace trace = ImportBytes(good + bad);
    EXPECT_EQ(Rows(trace, "runs", "start_ns,end_ns"), "4000000000000000|4000000000218000\n") << bad;
    EXPECT_THAT(Rows(trace, "kernels", "untimed"), testing::StartsWith("\n\ninvalid\n")) << bad;
    EXPECT_THAT(Rows(trace, "diagnostics", "code"), HasSubstr("invalid_time")) << bad;
  }
}

TEST(ImpossibleTimes, ARunMayBeginAtZeroAndPauseForHours) {
  const store::Trace trace = ImportBytes("[" + Launch(1, "0", "0", "5") + Launch(2, "9", "9", "5") +
                                         Launch(3, "72000000000", "72000000001", "5"));
  EXPECT_EQ(Rows(trace, "kernels", "start_ns"), "0\n72000000001000\n9000\n");
  EXPECT_EQ(Rows(trace, "diagnostics"), "");
}

TEST(ImpossibleTimes, PyTorchsLateMarkDoesNotLengthenItsProfile) {
  const store::Trace trace = ImportBytes("[" + Launch(1, "10", "12", "5") + R"(
    {"ph": "X", "cat": "Trace", "ts": 5, "dur": 45, "pid": "Spans", "name": "PyTorch Profiler"},
    {"name": "Record Window End", "ph": "i", "s": "g", "pid": "", "tid": "", "ts": 900}])");
  EXPECT_EQ(Rows(trace, "runs", "start_ns,end_ns"), "5000|50000\n");
  EXPECT_EQ(Rows(trace, "marks"), "");
}

TEST(KnownFormats, AreNamedWithTheNextStep) {
  using namespace std::string_literals;
  for (const auto& [bytes, name, step] : std::vector<std::array<std::string, 3>>{
           {SqliteFile(
                "CREATE TABLE StringTable (a); CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (a);"),
            "nvprof", "warpglass trace"},
           {"==812== NVPROF is profiling process 812\n", "nvprof", "warpglass trace"},
           {"NVR\0\x10\0\0\0"s, ".ncu-rep", "warpglass counters"},
           {"\x0a\x04\x40\x01\x50\x01\x0a\x02\x40\x02", "Perfetto", "traceconv json"},
           {R"([{"children": [], "frame": {"name": "ROOT"}, "metrics": {}}, {"CUDA": {}}])",
            "hatchet", "data=\"trace\""},
           {SqliteFile("CREATE TABLE rocpd_op (a);"), "RPD", "rpd2tracing.py"},
           {"Correlation_Id,Kernel_Name,Counter_Name,Start_Timestamp,End_Timestamp\n", "rocprof",
            "--kernel-trace"}}) {
    EXPECT_THAT(RefusalOf(bytes), testing::AllOf(HasSubstr(name), HasSubstr(step)));
  }
}

}  // namespace
}  // namespace wg::test
