// From the probe's records to rows, and through the flight recorder.
#include "memory/job.h"
#include "model/memory/memory_events.h"
#include "record/flight_recorder.h"
#include "record/memory/other_processes.h"
#include "record/script.h"
#include "record/stretch.h"
#include "wire/memory_records.h"

namespace wg::analysis {
namespace {

using test::kStart;

class Allocator : public test::Script {
 public:
  Allocator& Calls(std::string_view name, uint64_t at, int32_t result, uint64_t bytes = 0) {
    Send(kThread, wire::Name{.number = 1}, name);
    Call(wire::Role::kWork, ++correlation_, at, {.result = result, .bytes = bytes});
    return *this;
  }

  std::string Failures() {
    const test::Recorded recorded = End();
    std::string text;
    for (const store::FailureRow& row : recorded.All<store::FailureRow>()) {
      text += fmt::format("{} {} {} {}\n", row.outcome.view, row.allocator.view,
                          OrElse(row.bytes, -1), row.end_ns - row.start_ns);
    }
    return text;
  }

 private:
  uint32_t correlation_ = 0;
};

TEST(FailedAllocations, OneThatSucceedsAfterFreeingIsARetry) {
  EXPECT_EQ(Allocator()
                .Calls("cudaMalloc", 100, 2, 4096)
                .Calls("cudaFree", 200, 0)
                .Calls("cudaMalloc", 300, 0, 4096)
                .Failures(),
            "retried  4096 210\n");
}

TEST(FailedAllocations, PyTorchsAttemptsAndItsErrorAreOneRow) {
  Allocator allocator;
  allocator.Calls("cudaMalloc", 100, 2, 4096).Calls("cudaMalloc", 300, 2, 4096);
  allocator.Send(Allocator::kThread,
                 wire::TensorFailure{.device = 1, .ticks = kStart + 400, .bytes = 4000});
  EXPECT_EQ(allocator.Failures(), "failed pytorch 4000 300\n");
}

TEST(FailedAllocations, ASmallerOrALaterSuccessMendsNothing) {
  EXPECT_EQ(
      Allocator().Calls("cudaMalloc", 100, 2, 4096).Calls("cudaMalloc", 300, 0, 2048).Failures(),
      "failed  4096 10\n");
  EXPECT_EQ(Allocator()
                .Calls("cudaMalloc", 100, 2, 4096)
                .Calls("cudaLaunchKernel", 200, 0)
                .Calls("cudaMalloc", 300, 0, 4096)
                .Failures(),
            "failed  4096 10\n");
}

TEST(FailedAllocations, AnyCallMayFindTheGpuFullButTheHostIsNoGpu) {
  EXPECT_EQ(Allocator()
                .Calls("cuModuleLoadData", 100, 2)
                .Calls("cudaGetLastError", 200, 2)
                .Calls("cudaMallocHost", 300, 2)
                .Failures(),
            "failed  -1 10\n");
}

TEST(FailedAllocations, OneIsInTheFileBeforeItsOutcomeIsKnown) {
  Allocator allocator;
  allocator.Calls("cudaMalloc", 100, 2, 4096).Wait(os::kMillisecondNs);
  EXPECT_EQ(allocator.Cut().All<store::FailureRow>().size(), 1);
}

TEST(MappedMemory, IsCountedOnceThoughCuptiTellsOfItToo) {
  constexpr uint64_t kAddress = 1 << 30, kBytes = 8 << 20;
  test::Script script;
  script.Call(wire::Role::kMap, 1, 100, {.object = kAddress, .bytes = kBytes});
  script.Call(wire::Role::kWork, 2, 150);  // Such as cuMemRelease.
  script.Call(wire::Role::kUnmap, 3, 300, {.object = kAddress, .bytes = kBytes});
  wire::Allocation told{.correlation = 2,
                        .ticks = kStart + 200,
                        .address = kAddress,
                        .bytes = kBytes,
                        .device = 1,
                        .memory = wire::Memory::kDevice};
  script.Send(wire::kResultsLane, told);
  told = {.correlation = 3, .ticks = kStart + 305, .address = kAddress, .is_free = 1};
  script.Send(wire::kResultsLane, told);
  const test::Recorded recorded = script.End();
  const Table memory = MemoryView(recorded.trace);
  EXPECT_EQ(Cells(memory, {"memory", "allocations", "frees"}), "mapped,1,1\n");
  EXPECT_THAT(memory.notes, testing::IsEmpty());
}

TEST(Pools, WhatTheyKeepIsCachedUntilTheyAreTrimmed) {
  test::Script script({.memory = true});
  const auto pool = [&](uint64_t at, uint64_t address, uint64_t mib) {
    script.Send(
        wire::kResultsLane,
        wire::PoolSize{.device = 1, .ticks = kStart + at, .pool = address, .bytes = mib << 20});
  };
  const auto block = [&](uint64_t at, uint64_t address, uint64_t mib, bool is_free) {
    script.Send(wire::kResultsLane, wire::Allocation{.ticks = kStart + at,
                                                     .address = address,
                                                     .bytes = mib << 20,
                                                     .device = 1,
                                                     .memory = wire::Memory::kDevice,
                                                     .is_free = is_free,
                                                     .is_pooled = address != 0});
  };
  pool(100, 1, 128);
  block(100, 1 << 30, 100, false);
  block(200, 3 << 29, 8, false);
  block(300, 1 << 30, 100, true);
  pool(500, 1, 32);
  pool(400, 1, 128);  // Another thread's record comes late.
  pool(600, 2, 64);
  block(700, 0, 32, false);  // A piece of the graphs' pool.
  block(800, 0, 32, true);
  for (int second = 0; second < 5; ++second) script.Wait(os::kSecondNs);
  const test::Recorded recorded = script.End();
  const auto parts_at = [&](int64_t at) {
    return PartsAt(recorded.trace, kStart + at - Selection(recorded.trace).origin_ns());
  };
  EXPECT_EQ(parts_at(250), "buffers 108, cached 20");
  EXPECT_EQ(parts_at(450), "buffers 8, cached 120");
  EXPECT_EQ(parts_at(550), "buffers 8, cached 24");
  EXPECT_EQ(parts_at(750), "buffers 8, cached 120");
  EXPECT_EQ(parts_at(850), "buffers 8, cached 88");
  // --last may keep any stretch.
  EXPECT_GT(recorded.All<store::SampleRow>().back().time_ns, kStart + 2 * os::kSecondNs);
}

TEST(OtherProcesses, TheJobsOwnMemoryIsLeftOutOrNothingIsSaid) {
  const std::vector<nvidia::GpuProcess> listed = {{7, 30}, {8, 50}};
  record::OtherProcesses others(false);
  EXPECT_EQ(others.BytesOf(30, {}), 30);
  others.OnOwn(1);  // As in a container, where it may be either.
  EXPECT_EQ(others.BytesOf(80, listed), std::nullopt);
  others.OnOwn(8);
  EXPECT_EQ(others.BytesOf(80, listed), 30);
  EXPECT_EQ(record::OtherProcesses(true).BytesOf(80, listed), std::nullopt);
}

// A minute of steps, each of which leaks.
Trace LeakingMinute() {
  MemoryJob job;
  job.Segment(20 * kMiB);
  job.Label(job.Tensor(8 * kMiB, {3}), "parameter", "Net");
  job.Tensor(16 * kMiB, MemoryJob::InPhase(22, "optimizer"));
  for (int step = 0; step < 600; ++step) {
    job.now_ns += 100'000'000;
    job.Step([&] {
      job.Free(job.Tensor(100 * kMiB, MemoryJob::InModule(20, "Net")), "backward");
      job.Tensor(kMiB, {43});
    });
    job.builder.EndChunks();
  }
  job.Fail(900 * kMiB, 20);
  return job.Build();
}

void ExpectSameEnd(const Trace& part, const Trace& whole) {
  const std::vector<std::string> columns = {"where", "bytes", "count", "kind", "module"};
  EXPECT_EQ(Cells(TensorsView(part), columns), Cells(TensorsView(whole), columns));
  EXPECT_EQ(PartsAt(part, Extent(whole).end_ns - 1),
            "parameters 8, optimizer state 16, other tensors 600, cached 120");
  EXPECT_LT(part.RowCount(store::TensorEventRow::kTable), 1000);
}

TEST(LiveAllocations, AStretchKeepsTheBlocksThatReachIntoIt) {
  const Trace whole = LeakingMinute();
  const os::File file = os::File::CreateTemporary("stretch.wg");
  record::SaveStretch(whole, 55 * os::kSecondNs, 61 * os::kSecondNs, std::nullopt,
                      file.Duplicate());
  const Trace stretch = Trace::Open(file.Duplicate());
  ExpectSameEnd(stretch, whole);
  EXPECT_EQ(First(Explain(stretch), "advice", "step_bytes"), std::to_string(kMiB));
}

TEST(LiveAllocations, RowsOfDifferentThreadsMayComeOutOfOrder) {
  record::LiveAllocations live;
  const auto add = [&](const char* operation, int64_t time_ns, int64_t address) {
    live.Add(store::TensorEventRow{
        .operation = operation, .time_ns = time_ns, .address = address, .process = 0});
  };
  add("free", 20, 1), add("allocate", 10, 1);
  add("allocate", 10, 2), add("allocate", 30, 2), add("free", 20, 2);
  add("free", 50, 2);
  live.Settle(40);
  TraceBuilder builder;
  live.WriteTo(builder.sink());
  const Trace trace = builder.Build();
  std::vector<int64_t> times;
  for (const auto& row : store::ReadAll<store::TensorEventRow>(trace)) times.push_back(row.time_ns);
  EXPECT_THAT(times, ElementsAre(30, 50));
}

TEST(LiveAllocations, TheFlightRecorderCarriesThemFromSegmentToSegment) {
  const Trace whole = LeakingMinute();
  const test::TempDir folder;
  record::Options options;
  options.keep_last_ns = 2 * os::kSecondNs;
  options.path = folder / "last.wg";
  TraceBuilder observer;
  record::FlightRecorder recorder(options, observer.sink());
  uint64_t key = 0;
  const auto define = [&]<class Row>(const Row&) {
    for (const Row& row : store::ReadAll<Row>(whole)) recorder.AddOpen(row, key = 0);
  };
  define(store::RunRow{}), define(store::DeviceRow{}), define(store::StackRow{});
  ForEachMemoryEvent(whole,
                     [&, due_ns = int64_t{0}](int64_t time_ns, const MemoryEvent& event) mutable {
                       if (time_ns > due_ns)
                         recorder.Flush(time_ns), due_ns = time_ns + os::kSecondNs / 4;
                       std::visit([&](const auto& row) { recorder.Add(row); }, event);
                       return true;
                     });
  recorder.Flush(Extent(whole).end_ns);
  ExpectSameEnd(Trace::Open(options.path), whole);  // As if the recorder had been killed.
  recorder.Finish(Extent(whole).end_ns);
  ExpectSameEnd(Trace::Open(options.path), whole);
}

}  // namespace
}  // namespace wg::analysis
