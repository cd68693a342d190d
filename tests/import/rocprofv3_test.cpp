#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/error.h"
#include "import/import.h"
#include "import/samples.h"
#include "support/paths.h"

namespace wg::test {
namespace {

using testing::HasSubstr;

std::string KernelCsv() { return Fixture("rocprofv3_csv/41_kernel_trace.csv"); }

std::string Replaced(std::string text, std::string_view old, std::string_view by) {
  for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + by.size()))
    text.replace(at, old.size(), by);
  return text;
}

void ExpectTheRun(const store::Trace& trace) {
  EXPECT_EQ(Rows(trace, "kernels", "name,start_ns,end_ns,device,stream,call,correlation"),
            "__amd_rocclr_fillBufferAligned|9000000240000|9000000250000|1|0|hipLaunchKernel|5\n"
            "axpy(float*, int)|9000000130001|9000000230002|0|2|hipLaunchKernel|4\n");
  EXPECT_EQ(Rows(trace, "kernels", "grid_x,grid_y,block_x,registers,shared_bytes,local_bytes"),
            "1|1|64|12|0|0\n4|2|256|32|512|16\n");
  EXPECT_EQ(Rows(trace, "copies", "direction,device,call"), "HtoD|0|hipMemcpy\n");
  EXPECT_EQ(Rows(trace, "ranges", "name,thread"), "solve, \"fast\"|41\n");
  EXPECT_EQ(Rows(trace, "marks", "name"), "done\n");
  EXPECT_EQ(Rows(trace, "syncs", "kind,start_ns"), "device|9000000170000\n");
  EXPECT_EQ(Rows(trace, "allocations", "operation,bytes,address,memory,call"),
            "allocate|4096|139637976731648|device|hipMalloc\nfree||139637976731648||hipFree\n");
  EXPECT_EQ(Rows(trace, "devices", "device,name,api,sm_count,warp_size,threads_per_sm,clock_khz"),
            "0|Test GPU|hip|304|64|2048|2100000\n1|Test GPU|hip|304|64|2048|2100000\n");
  EXPECT_EQ(Rows(trace, "processes", "pid"), "41\n");
  EXPECT_EQ(Rows(trace, "unobserved"), "");
}

TEST(Rocprofv3Import, JsonGivesTheRun) {
  const store::Trace trace = ImportBytes(Fixture("rocprofv3.json"));
  ExpectTheRun(trace);
  EXPECT_EQ(Rows(trace, "copies", "bytes"), "4096\n");
  EXPECT_EQ(Rows(trace, "runs", "source,host,command"), "rocprofv3|node|./app\n");
  EXPECT_EQ(Rows(trace, "diagnostics"), "");
}

TEST(Rocprofv3Import, DatabaseGivesTheRunAndNoEnvironment) {
  const store::Trace trace = ImportBytes(SqliteFile(Fixture("rocpd.sql")));
  ExpectTheRun(trace);
  EXPECT_EQ(Rows(trace, "processes", "rank,host"), "3|node\n");
  EXPECT_THAT(AllRows(trace), testing::Not(HasSubstr("secret")));
}

TEST(Rocprofv3Import, CsvFilesOfOneProcessGiveTheRun) {
  const store::Trace trace = import::OpenPaths({SourcePath("tests/import/fixtures/rocprofv3_csv")});
  ExpectTheRun(trace);
  EXPECT_EQ(Rows(trace, "diagnostics", "code,count"), "skipped_file|1\n");
}

TEST(Rocprofv3Import, TheTableOfAgentsNeedNotBeNamed) {
  const std::string set = SourcePath("tests/import/fixtures/rocprofv3_csv/41_");
  const store::Trace trace =
      import::OpenPaths({set + "kernel_trace.csv", set + "hip_api_trace.csv"});
  EXPECT_EQ(Rows(trace, "devices", "device,name"), "0|Test GPU\n1|Test GPU\n");
}

TEST(Rocprofv3Import, ProcessesOfAMergedDatabaseKeepTheirOwnIds) {
  const store::Trace trace = ImportBytes(SqliteFile(Fixture("rocpd.sql") + Fixture("rocpd_4.sql")));
  EXPECT_THAT(
      Rows(trace, "kernels", "name,start_ns,end_ns,device,stream,process,thread,call_start_ns"),
      HasSubstr("axpy(float*, int)|9000000130001|9000000230002|0|2|0|41|9000000110000\n"
                "scan|9000000000300|9000000000900|4|3|1|51|9000000000100\n"));
}

TEST(Rocprofv3Import, QueuesStandForStreamsThatWereNotTraced) {
  const store::Trace trace = ImportBytes(Replaced(KernelCsv(), "\",1,2,41", "\",1,0,41"));
  EXPECT_EQ(Rows(trace, "kernels", "stream"), "1\n5\n");
  EXPECT_THAT(Rows(trace, "diagnostics", "message"), HasSubstr("--runtime-trace"));
}

TEST(Rocprofv3Import, JsonThatIsCutShortKeepsItsWholeRecords) {
  const std::string whole = Fixture("rocprofv3.json");
  const size_t first_kernel = whole.find("\"kernel_dispatch\""), calls = whole.find("\"hip_api\"");
  for (size_t size = whole.find('[') + 1; size < whole.rfind('}'); size += 7) {
    const store::Trace trace = ImportBytes(whole.substr(0, size));
    const std::string codes = Rows(trace, "diagnostics", "code");
    ASSERT_THAT(codes, HasSubstr("cut_short")) << size;
    ASSERT_THAT(codes, testing::Not(HasSubstr("no_gpu_work"))) << size;
    if (size < first_kernel || size > calls) {
      ASSERT_EQ(trace.RowCount(store::TableId::kernels), size > calls ? 2U : 0U) << size;
    }
  }
}

TEST(Rocprofv3Import, CountersAloneAreNotCalledAnIdleGpu) {
  const store::Trace trace = ImportBytes(
      R"({"rocprofiler-sdk-tool": [{"callback_records": {"counter_collection": [{"a": 1}]}}]})");
  EXPECT_EQ(Rows(trace, "diagnostics", "code"), "left_out\nunread_work\n");
  EXPECT_THAT(Rows(trace, "diagnostics", "message"), HasSubstr("--kernel-trace"));
}

TEST(Rocprofv3Csv, ASpreadsheetsCopyGivesTheSameKernels) {
  const std::string expected = Rows(ImportBytes(KernelCsv()), "kernels");
  std::mt19937 random(3);
  for (int round = 0; round < 60; ++round) {
    const auto pick = [&](std::initializer_list<const char*> options) {
      return std::string(options.begin()[random() % options.size()]);
    };
    const std::string separator = pick({",", ";", "\t"}), end = pick({"\n", "\r\n", "\r"});
    std::string text = Replaced(Replaced(KernelCsv(), ",", separator), "*" + separator, "*,");
    if (random() % 2 == 0) text = Replaced(text, "\"KERNEL_DISPATCH\"", "KERNEL_DISPATCH");
    if (random() % 2 == 0) text = Replaced(text, "Start_Timestamp", " start timestamp");
    text = pick({"", "\xEF\xBB\xBF", "Kernels of the nightly run\n\n"}) +
           Replaced(text, "\n", pick({"", separator.c_str()}) + pick({"\n", "\n\n"}));
    text = Replaced(text, "\n", end);
    const store::Trace trace = ImportBytes(text);
    ASSERT_EQ(Rows(trace, "kernels"), expected) << text;
    ASSERT_EQ(Rows(trace, "diagnostics", "code"), "no_call\n") << text;
  }
}

TEST(Rocprofv3Csv, TimesThatASpreadsheetRoundedAreRefused) {
  EXPECT_THAT(RefusalOf(Replaced(KernelCsv(), "9000000240000", "9E+12")),
              HasSubstr("\"9E+12\" for start_timestamp in line 3"));
}

TEST(Rocprofv3Csv, RowsThatDoNotFitAreNamed) {
  const std::string whole = KernelCsv();
  const store::Trace cut = ImportBytes(whole.substr(0, whole.size() - 20));
  EXPECT_EQ(Rows(cut, "kernels", "name"), "axpy(float*, int)\n");
  EXPECT_EQ(Rows(cut, "diagnostics", "code"), "cut_short\nno_call\n");
  const store::Trace odd = ImportBytes(whole + "Total" + std::string(21, ',') + "\n1,2\n");
  EXPECT_EQ(odd.RowCount(store::TableId::kernels), 2U);
  EXPECT_THAT(Rows(odd, "diagnostics", "message"), HasSubstr("At line 4; line 5."));
}

TEST(Rocprofv3Csv, AMissingColumnOfNamesIsRefused) {
  EXPECT_THAT(RefusalOf(Replaced(KernelCsv(), "Kernel_Name", "Name")),
              HasSubstr("lacks the column"));
}

TEST(Rocprofv3Csv, AnEndlessLineIsRefused) {
  EXPECT_THAT(RefusalOf(KernelCsv() + std::string(2 << 20, 'x')), HasSubstr("longer than 1 MiB"));
}

}  // namespace
}  // namespace wg::test
