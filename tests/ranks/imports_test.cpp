#include "import/samples.h"
#include "jobs.h"

namespace wg::analysis {
namespace {

using test::Fixture;
using test::ImportBytes;

// PyTorch's versions and options describe a collective in up to three places.
TEST(ImportedCollectives, PyTorchGivesOneRowFromWhicheverItHas) {
  const auto calls_without = [](const std::vector<std::string>& parts) {
    std::string text = Fixture("pytorch_collectives.json");
    for (const std::string& part : parts) text.replace(text.rfind(part), part.size(), "other");
    const Trace trace = ImportBytes(text);
    EXPECT_EQ(trace.RowCount(store::TableId::collectives), 1U);
    return Cells(ViewOf(trace, "collectives"), {"name", "communicator", "bytes", "size"});
  };
  EXPECT_EQ(calls_without({}), "ReduceScatter,5,4000,2\n");
  EXPECT_EQ(calls_without({"record_param_comms"}), "ReduceScatter,5,4000,2\n");
  EXPECT_EQ(calls_without({"Collective name"}), "ReduceScatter,5,4000,2\n");
  EXPECT_EQ(calls_without({"record_param_comms", "Collective name"}), "ReduceScatter,,4000,\n");
}

TEST(ImportedCollectives, OneRanksFileNamesTheOthersAsMissingAndClaimsNoWait) {
  const Trace trace = ImportBytes(Fixture("pytorch_collectives.json"));
  EXPECT_THAT(Summary(trace).notes, testing::Contains(HasSubstr("ranks 0, 1, 3 are missing")));
  EXPECT_EQ(Cells(ViewOf(trace, "collectives"), {"wait_ns", "unmatched"}), ",1\n");
}

TEST(ImportedCollectives, NsightSystemsHasThoseOfNcclAndOfMpi) {
  const Trace trace = ImportBytes(test::SqliteFile(Fixture("nsight_systems_ranks.sql")));
  EXPECT_EQ(Cells(ViewOf(trace, "collective-calls"),
                  {"name", "communicator", "rank", "bytes", "wait_ns", "transfer_ns", "last_rank"}),
            "AllGather,00000000000000ab,0,8192,400000,100000,1\n"
            "AllGather,00000000000000ab,1,8192,0,100000,\n"
            "AllReduce,mpi 0.0,0,8,200000,50000,1\n"
            "AllReduce,mpi 0.0,1,8,0,50000,\n"
            "Wait,mpi 0.0,0,64,,1000,\n");
  // Half of the 8,192 bytes cross each link, in 100 us.
  EXPECT_THAT(Cells(ViewOf(trace, "collectives"), {"name", "bus_bytes_per_second"}),
              HasSubstr("AllGather,40960000\n"));
}

// Two ranks of 40 steps. Each runs a kernel of 1 ms and an MPI_Allreduce, and rank 1 writes a
// report for 2 ms between them.
std::string MpiJob() {
  std::string sql = Fixture("nsight_systems_ranks.sql") + R"(
      DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME; DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL;
      DELETE FROM NVTX_EVENTS; DELETE FROM MPI_COLLECTIVES_EVENTS; DELETE FROM MPI_P2P_EVENTS;
      INSERT INTO StringIds VALUES (5, 'stencil'), (6, 'cudaDeviceSynchronize');)";
  for (int64_t step = 0; step < 40; ++step) {
    for (const int64_t rank : {0, 1}) {
      sql += fmt::format(R"(
          INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES ({0}, {0} + 5000, 1, {1}, {2}, 2, 0),
              ({0} + 6000, {0} + 1015000, 0, {1}, {2} + 1, 6, 0);
          INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({0} + 10000, {0} + 1010000, {3}, 7, {2}, {1} >> 24 << 24, 5);
          INSERT INTO NVTX_EVENTS SELECT {0} + 1016000, {0} + 3016000, 59, 'report', {1}, 0, NULL, NULL WHERE {3} = 1;
          INSERT INTO MPI_COLLECTIVES_EVENTS VALUES ({0} + 1020000 + {3} * 2000000, {0} + 3070000, {1}, 3, 11 + {3} * 11, NULL, 8);)",
                         step * 3'080'000, (rank + 1) * (100 << 24 | 100), 2 * step + 1, rank);
    }
  }
  return test::SqliteFile(sql);
}

TEST(ImportedCollectives, AStragglerIsFoundThroughMpiCalls) {
  const Trace trace = ImportBytes(MpiJob());
  const Report report = Explain(trace);
  EXPECT_THAT(Cells(report, "advice", {"kind", "job_rank", "where"}),
              testing::StartsWith("straggler,1,report\n"));
  EXPECT_NEAR(Number(report, "advice", "step_saving_ns"), 2e6, 0.2e6);
}

}  // namespace
}  // namespace wg::analysis
