// Folders as each tool leaves them.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "import/import.h"
#include "import/samples.h"
#include "os/file.h"
#include "support/paths.h"

namespace wg::test {
namespace {

class Folder : public testing::Test {
 protected:
  void Put(const std::string& name, std::string_view bytes) {
    const std::filesystem::path path = std::filesystem::path(folder_.path()) / name;
    std::filesystem::create_directories(path.parent_path());
    os::File::Create(path, os::IfExists::kRefuse).Write(bytes);
  }
  store::Trace Open() { return import::OpenPaths({folder_.path()}); }

  static std::string Launch(const std::string& pid, int start_us, int correlation) {
    return fmt::format(R"(
      {{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": {0}, "tid": 7, "ts": {1}, "dur": 5, "args": {{"correlation": {2}}}}},
      {{"ph": "X", "cat": "kernel", "name": "gemm", "pid": {0}, "ts": {3}, "dur": 90, "args": {{"device": 0, "stream": 7, "correlation": {2}}}}},)",
                       pid, start_us, correlation, start_us + 10);
  }
  static std::string Cycle(int rank, int pid, int start_us) {
    return fmt::format(
        R"({{"schemaVersion": 1, "host_name": "node", "baseTimeNanoseconds": 1767225600000000000,
                           "distributedInfo": {{"rank": {}}}, "traceEvents": [{}]}})",
        rank, Launch(std::to_string(pid), start_us, 1));
  }

 private:
  os::TemporaryFolder folder_;
};

TEST_F(Folder, OfJaxGivesEachKernelOnce) {
  const store::Trace trace = import::OpenPaths({SourcePath("tests/import/fixtures/jax_profile")});
  EXPECT_EQ(trace.RowCount(store::TableId::kernels), 40U);
  EXPECT_EQ(Rows(trace, "runs", "name"), "node.xplane.pb\n");
  EXPECT_EQ(Rows(trace, "devices", "device"), "0\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code,count"), "repeated_run|2\n");
}

TEST_F(Folder, OfRocprofv3WithEveryFormatGivesEachKernelOnce) {
  Put("node/41_results.json", Fixture("rocprofv3.json"));
  Put("node/41_results.db", SqliteFile(Fixture("rocpd.sql")));
  for (const std::string name :
       {"41_kernel_trace.csv", "41_hip_api_trace.csv", "41_agent_info.csv"})
    Put("node/" + name, Fixture("rocprofv3_csv/" + name));
  const store::Trace trace = Open();
  EXPECT_EQ(trace.RowCount(store::TableId::kernels), 2U);
  EXPECT_EQ(Rows(trace, "processes", "pid,host"), "41|node\n");
  EXPECT_EQ(Rows(trace, "copies", "bytes"), "4096\n");
}

TEST_F(Folder, OfRocprofv3ProcessesKeepsTheirClockAndGpus) {
  const std::string agents = Fixture("rocprofv3_csv/41_agent_info.csv");
  const std::string header =
      "Kind,Agent_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n";
  Put("node/41_agent_info.csv", agents);
  Put("node/42_agent_info.csv", agents);
  Put("node/41_kernel_trace.csv", header + "KERNEL_DISPATCH,Agent 2,a,1,1000,2000\n");
  Put("node/42_kernel_trace.csv", header + "KERNEL_DISPATCH,Agent 2,b,1,5000,6000\n");
  const store::Trace trace = Open();
  EXPECT_EQ(Rows(trace, "kernels", "name,start_ns,device,process"), "a|1000|1|0\nb|5000|1|1\n");
  EXPECT_EQ(Rows(trace, "processes", "pid,host"), "41|node\n42|node\n");
}

TEST_F(Folder, OfCyclesHasOneProcessAndGpuForEachRank) {
  for (const int start_us : {1000, 9000}) {
    for (const int rank : {0, 1})
      Put(fmt::format("node_{}.{}.pt.trace.json", 100 + rank, start_us),
          Cycle(rank, 100 + rank, start_us));
  }
  const store::Trace trace = Open();
  EXPECT_EQ(Rows(trace, "processes", "process,pid,rank"), "0|100|0\n1|101|1\n");
  EXPECT_EQ(Rows(trace, "devices", "device"), "0\n1\n");
  EXPECT_EQ(Rows(trace, "kernels", "process,device,correlation"), "0|0|1\n0|0|2\n1|1|1\n1|1|2\n");
  EXPECT_EQ(Rows(trace, "windows"),
            "0|1000000|1100000\n0|9000000|9100000\n1|1000000|1100000\n1|9000000|9100000\n");
}

TEST_F(Folder, ProcessesWithOneIdThatOverlapStayApart) {
  Put("a.json", Cycle(0, 1, 1000));
  Put("b.json", Cycle(0, 1, 1020));
  const store::Trace trace = Open();
  EXPECT_EQ(trace.RowCount(store::TableId::processes), 2U);
  EXPECT_EQ(Rows(trace, "windows"), "");
}

TEST_F(Folder, OtherKernelsAtTheSameTimesAreNoRepeat) {
  std::string other = Cycle(0, 1, 1000);
  Put("a.json", other);
  Put("b.json", other.replace(other.find("gemm"), 4, "scan"));
  EXPECT_EQ(Rows(Open(), "kernels", "name"), "gemm\nscan\n");
}

TEST_F(Folder, OfRanksAndTheirMergerGivesEachKernelOnce) {
  Put("TP-0.trace.json", Cycle(0, 100, 1000));
  Put("TP-1.trace.json", Cycle(1, 101, 1003));
  Put("merged.trace.json",
      "[" + Launch("\"[TP00] 100\"", 1000, 1) + Launch("\"[TP01] 101\"", 1003, 1));
  EXPECT_EQ(Rows(Open(), "kernels", "process,start_ns"), "0|1010000\n1|1013000\n");
}

}  // namespace
}  // namespace wg::test
