// The export, as Perfetto's own parser reads it.
#include <fmt/core.h>

#include <random>

#include "perfetto/fixture.h"
#include "support/trace_builder.h"

namespace wg::test {
namespace {

using namespace store;
using testing::ElementsAre;
using testing::HasSubstr;

class Perfetto : public WithPerfetto {
 protected:
  std::string Query(const std::string& query) { return ExportAndQuery(trace.Build(), query); }

  void Call(const char* name, int64_t start_ns, int64_t end_ns, int64_t correlation,
            int64_t depth = 0) {
    trace.Add(CallRow{.name = name,
                      .start_ns = start_ns,
                      .end_ns = end_ns,
                      .process = 0,
                      .thread = 5,
                      .correlation = correlation,
                      .depth = depth});
  }
  void Range(const char* name, int64_t start_ns, int64_t end_ns) {
    trace.Add(
        RangeRow{.name = name, .start_ns = start_ns, .end_ns = end_ns, .process = 0, .thread = 5});
  }
  template <class Row = KernelRow>
  void Launched(const char* name, int64_t call_start_ns, int64_t start_ns, int64_t correlation) {
    trace.Add(Row{.name = name,
                  .call_start_ns = call_start_ns,
                  .start_ns = start_ns,
                  .end_ns = start_ns + 5,
                  .process = 0,
                  .correlation = correlation});
  }

  TraceBuilder trace;
};

TEST_F(Perfetto, OverlappingKernelsKeepTheirTimesOnTheirStream) {
  trace.Add(StreamRow{.process = 0, .stream = 7, .name = "main"});
  trace.Kernel("c", 20, 30).Kernel("b", 8, 20).Kernel("a", 0, 10).Kernel("inside", 22, 25);
  EXPECT_EQ(Query("SELECT s.name, ts, dur, depth, t.name FROM slice s "
                  "JOIN process_track t ON t.id = track_id ORDER BY ts"),
            "a,0,10,0,GPU 0 stream 7 (main)\n"
            "b,8,12,0,GPU 0 stream 7 (main)\n"
            "c,20,10,0,GPU 0 stream 7 (main)\n"
            "inside,22,3,0,GPU 0 stream 7 (main)\n");
  EXPECT_THAT(notes, ElementsAre());
}

TEST_F(Perfetto, HostEventsNestOnTheirThread) {
  trace.Add(ProcessRow{.process = 0, .pid = 40, .name = "python", .rank = 3});
  trace.Add(ThreadRow{.process = 0, .thread = 5, .name = "loader"});
  Call("cuLaunchKernel", 10, 20, 1, 1);
  Call("cudaLaunchKernel", 10, 20, 1);
  Call("cudaDeviceSynchronize", 60, kNull, 2);
  Range("step", 10, 20);
  Range("crossing", 15, 50);
  trace.Add(MarkRow{.name = "mark", .time_ns = 70, .process = 0, .thread = 5});
  EXPECT_EQ(Query("SELECT s.name, ts, dur, depth, thread.name, process.name, pid FROM slice s "
                  "JOIN thread_track t ON t.id = track_id JOIN thread USING (utid) "
                  "JOIN process USING (upid) ORDER BY ts, depth"),
            "step,10,10,0,loader,Rank 3: python,40\n"
            "cudaLaunchKernel,10,10,1,loader,Rank 3: python,40\n"
            "cuLaunchKernel,10,10,2,loader,Rank 3: python,40\n"
            "crossing,15,35,0,loader,Rank 3: python,40\n"
            "cudaDeviceSynchronize,60,-1,0,loader,Rank 3: python,40\n"
            "mark,70,0,1,loader,Rank 3: python,40\n");
}

TEST_F(Perfetto, ArrowsLeadFromACallToAllThatItLaunched) {
  Call("cudaLaunchKernel", 0, 9, 1);
  Call("cuLaunchKernel", 1, 8, 1, 1);
  Call("cudaGraphLaunch", 10, 19, 2);
  trace.EndChunks();
  Launched("single", 0, 100, 1);
  Launched("first", 10, 110, 2);
  trace.EndChunks();
  Launched<CopyRow>("second", 10, 120, 2);
  Launched("call is missing", 30, 130, 3);
  Launched("call is unknown", kNull, 140, 4);
  EXPECT_EQ(Query("SELECT a.name, b.name FROM flow JOIN slice a ON a.id = slice_out "
                  "JOIN slice b ON b.id = slice_in ORDER BY b.ts"),
            "cudaLaunchKernel,single\ncudaGraphLaunch,first\ncudaGraphLaunch,second\n");
}

TEST_F(Perfetto, ColumnsBecomeArgumentsAndNamesStayText) {
  trace.Add(KernelRow{.name = "a\"\\\xff<b>",
                      .start_ns = 1,
                      .end_ns = 2,
                      .call = "launch",
                      .grid_x = 4096,
                      .occupancy = 0.5});
  EXPECT_EQ(
      Query("SELECT name, key, display_value FROM slice JOIN args USING (arg_set_id) ORDER BY key"),
      "a\"\\\\xff<b>,debug.call,launch\n"
      "a\"\\\\xff<b>,debug.grid_x,4096\n"
      "a\"\\\\xff<b>,debug.occupancy,0.5\n");
}

TEST_F(Perfetto, SamplesAndMemoryInUseAreCounters) {
  trace.Add(SampleRow{.name = "power", .time_ns = 5, .value = 71.5, .unit = "W", .device = 1});
  const auto memory = [&](const char* operation, int64_t time_ns, int64_t bytes, int64_t address) {
    trace.Add(AllocationRow{operation, time_ns, bytes, address, "device", 0, 0});
  };
  memory("free", 30, kNull, 0xa0);
  memory("allocate", 10, 100, 0xa0);
  memory("allocate", 20, 11, 0xb0);
  memory("free", 40, 999, 0xc0);
  EXPECT_EQ(Query("SELECT name, ts, value FROM counter JOIN counter_track t ON t.id = track_id "
                  "ORDER BY ts"),
            "GPU 1 power,5,71.5\n"
            "GPU 0 device memory in use,10,100\n"
            "GPU 0 device memory in use,20,111\n"
            "GPU 0 device memory in use,30,11\n");
}

TEST_F(Perfetto, ProcessesWithOnePidStayApart) {
  for (const int64_t process : {0, 1}) {
    trace.Add(ProcessRow{.process = process, .pid = 1, .rank = process});
    trace.Add(
        CallRow{.name = "f", .start_ns = process, .end_ns = 9, .process = process, .thread = 1});
  }
  EXPECT_EQ(Query("SELECT process.name, dur FROM slice JOIN thread_track t ON t.id = track_id "
                  "JOIN thread USING (utid) JOIN process USING (upid) ORDER BY ts"),
            "Rank 0: Process,9\nRank 1: Process,8\n");
}

TEST_F(Perfetto, SaysWhatTheFormatCannotHold) {
  trace.Kernel("early", -50, -40).Kernel("untimed", kNull, kNull);
  EXPECT_EQ(Query("SELECT name, ts, dur FROM slice"), "early,0,10\n");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("50 ns were added"), HasSubstr("lack of times: 1.")));
}

TEST_F(Perfetto, NestingPastItsLimitLosesNothing) {
  for (int64_t depth = 0; depth < 600; ++depth) Range("deep", depth, 1200 - depth);
  EXPECT_EQ(Query("SELECT count(*) FROM slice WHERE 2 * ts + dur = 1200"), "600\n");
}

// Times are dense, so that every kind of tie and overlap occurs, and rows come in no order.
TEST_F(Perfetto, RandomEventsAllKeepTheirTimes) {
  constexpr int kEvents = 6000;
  std::mt19937 random(1);
  for (int i = 0; i < kEvents; ++i) {
    const auto start_ns = static_cast<int64_t>(random() % 300 + i / 1000 * 200);
    const auto end_ns = static_cast<int64_t>(start_ns + random() % (i % 7 == 0 ? 100 : 4));
    const std::string name = fmt::format("{}-{}", start_ns, end_ns);
    if (i % 3 == 0) trace.Kernel(name, start_ns, end_ns);
    if (i % 3 == 1) Call(name.c_str(), start_ns, end_ns, i);
    if (i % 3 == 2) Range(name.c_str(), start_ns, end_ns);
    if (random() % 300 == 0) trace.EndChunks();
  }
  EXPECT_EQ(Query("SELECT count(*), sum(name = ts || '-' || (ts + dur)) FROM slice"),
            fmt::format("{0},{0}\n", kEvents));
}

}  // namespace
}  // namespace wg::test
