#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "import/samples.h"

namespace wg::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

store::Trace ImportChanged(const std::string& change = "") {
  return ImportBytes(SqliteFile(Fixture("nsight_systems.sql") + change));
}

TEST(NsysImport, CorrelationIdsAndDeviceOrdinalsBelongToAProcess) {
  const store::Trace trace = ImportChanged();
  EXPECT_EQ(Rows(trace, "kernels", "name,call,call_start_ns,process,thread,device"),
            "scale(float*)|cudaLaunchKernel|100|0|101|0\n"
            "scale(float*)|cudaLaunchKernel|105|1|201|1\n");
  EXPECT_EQ(Rows(trace, "kernels", "occupancy_limit"),
            kHasOccupancy ? "blocks\nshared memory\n" : "\n\n");
  EXPECT_EQ(Rows(trace, "devices", "device,name,host,uuid,clock_khz"),
            "0|GPU B|node1|GPU-bb|1695000\n1|GPU A|node1|GPU-aa|1695000\n");
  EXPECT_EQ(Rows(trace, "processes", "process,pid,name"), "0|100|app\n1|200|helper\n");
  EXPECT_EQ(Rows(trace, "threads"), "0|101|main\n");
}

TEST(NsysImport, ReadsTheOtherTables) {
  const store::Trace trace = ImportChanged();
  EXPECT_EQ(Rows(trace, "copies", "name,call,bytes,direction,source_memory,destination_memory"),
            "Memcpy HtoD|cuMemcpyHtoD|4096|HtoD|pageable|device\n");
  EXPECT_THAT(Rows(trace, "api_calls", "name,api,result"),
              testing::AllOf(HasSubstr("cuMemcpyHtoD|driver|0\n"),
                             HasSubstr("cudaEventQuery|runtime|600\n")));
  EXPECT_EQ(Rows(trace, "graphs", "name,call"), "Graph 3|cudaGraphLaunch\n");
  EXPECT_EQ(Rows(trace, "syncs", "kind,start_ns,end_ns,stream,event,record_correlation"),
            "event|160|400||9|3\nrecord|140|141|7|9|\n");
  EXPECT_EQ(Rows(trace, "allocations", "operation,bytes,call,thread"),
            "allocate|1024|cudaMalloc|101\n");
  EXPECT_EQ(Rows(trace, "migrations", "kind,faults"), "gpu_fault|4\n");
  EXPECT_EQ(Rows(trace, "overheads", "name"), "JIT\n");
  EXPECT_EQ(Rows(trace, "samples", "value,unit,device"), "80|%|0\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code,count,message"),
            "left_out|2|Not imported: rows of the table OSRT_API.\n"
            "source_warning|1|Nsight Systems said: Some events were lost.\n");
}

TEST(NsysImport, ReadsNvtx) {
  const store::Trace trace = ImportChanged();
  EXPECT_EQ(Rows(trace, "ranges", "name,end_ns,end_thread,kind,domain,detail"),
            "aten::mul|112||operator||sizes = [[8], []]\n"
            "open|||range||\n"
            "registered|135||range|library|\n"
            "request|450|102|range||\n");
  EXPECT_EQ(Rows(trace, "marks", "name,time_ns"), "ready|98\n");
}

TEST(NsysImport, AnyTableOrColumnMayBeMissing) {
  for (const char* change :
       {"DROP TABLE StringIds", "DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME", "DROP TABLE PROCESSES",
        "DROP TABLE TARGET_INFO_GPU", "DROP TABLE TARGET_INFO_CUDA_DEVICE",
        "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN globalPid",
        "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN correlationId",
        "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN deviceId",
        "PRAGMA journal_mode = WAL"}) {
    EXPECT_EQ(Rows(ImportChanged(change), "kernels", "start_ns,end_ns"), "200|300\n210|260\n")
        << change;
  }
}

TEST(NsysImport, MayBeGzipped) {
  const std::string file = SqliteFile(Fixture("nsight_systems.sql"));
  EXPECT_EQ(AllRows(ImportBytes(Gzip(file))), AllRows(ImportBytes(file)));
}

TEST(NsysImport, RunsNoneOfTheFilesOwnSql) {
  const store::Trace trace = ImportChanged(R"(
    CREATE VIEW CUPTI_ACTIVITY_KIND_MEMSET AS
      WITH RECURSIVE endless(start) AS (SELECT 1 UNION ALL SELECT start + 1 FROM endless) SELECT * FROM endless;
    ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD COLUMN localMemoryPerThread AS (start + 1);)");
  EXPECT_EQ(Rows(trace, "memsets"), "");
  EXPECT_EQ(Rows(trace, "kernels", "start_ns,local_bytes"), "200|\n210|\n");
}

// Every branch of each page leads to the next, so a few pages stand for 60^6 rows.
TEST(NsysImport, RefusesPagesThatMultiplyTheirRows) {
  constexpr size_t kPage = 512;
  constexpr int kBranches = 60;
  std::string file = SqliteFile(
      "PRAGMA page_size = 512; CREATE TABLE StringIds (id, value); INSERT INTO StringIds VALUES "
      "(1, 'a')");
  const std::string leaf = file.substr(kPage);
  file.resize(kPage);
  for (char next = 3; next <= 8; ++next) {
    std::string page{5, 0, 0, 0, kBranches, 1, 0, 0, 0, 0, 0, next};
    for (int branch = 0; branch < kBranches; ++branch) page += {1, 0};
    page.resize(256);
    page += {0, 0, 0, next, 1};
    page.resize(kPage);
    file += page;
  }
  file += leaf;
  file[31] = 8;  // The number of pages.
  EXPECT_THAT([&] { ImportBytes(file); }, ThrowsMessage<Error>(HasSubstr("far more work")));
}

TEST(NsysImport, RefusesOtherAndDamagedDatabases) {
  EXPECT_THAT([] { ImportBytes(SqliteFile("CREATE TABLE people (name)")); },
              ThrowsMessage<Error>(HasSubstr("not an export from Nsight Systems")));
  const std::string file = SqliteFile(Fixture("nsight_systems.sql"));
  EXPECT_THAT([&] { ImportBytes(file.substr(0, file.size() / 2)); },
              ThrowsMessage<Error>(HasSubstr("damaged or incomplete")));
}

}  // namespace
}  // namespace wg::test
