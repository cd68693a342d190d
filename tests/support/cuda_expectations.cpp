#include "support/cuda_expectations.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

namespace wg::test {
namespace {

using namespace store;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

constexpr int64_t kMiB = 1 << 20;

template <class Row>
void ExpectTiedToCalls(const Recorded& run) {
  const auto calls = run.All<CallRow>();
  for (const Row& work : run.All<Row>()) {
    const auto call = std::ranges::find_if(calls, [&](const CallRow& row) {
      return row.correlation == work.correlation && row.depth == 0;
    });
    ASSERT_NE(call, calls.end()) << work.name.view;
    EXPECT_EQ(work.call, call->name);
    EXPECT_EQ(work.thread, call->thread);
    EXPECT_EQ(work.call_start_ns, call->start_ns);
    EXPECT_GE(work.start_ns, call->start_ns);
    EXPECT_GT(work.end_ns, work.start_ns);
  }
}

void ExpectSound(const Recorded& run) {
  ExpectTiedToCalls<KernelRow>(run);
  ExpectTiedToCalls<CopyRow>(run);
  ExpectTiedToCalls<MemsetRow>(run);
  EXPECT_EQ(run.Complaints(), "");
}

void ExpectTourKernels(const Recorded& run, double occupancy) {
  const KernelRow tiled = run.Named<KernelRow>("tiled(float*)").at(0);
  EXPECT_EQ(std::tuple(tiled.grid_x, tiled.grid_y, tiled.grid_z, tiled.block_x),
            std::tuple(4, 3, 2, 128));
  EXPECT_EQ(tiled.static_shared_bytes, 1024);
  EXPECT_EQ(tiled.dynamic_shared_bytes, 40'000);
  EXPECT_GT(tiled.registers, 0);
  EXPECT_THAT(tiled.occupancy, testing::NanSensitiveDoubleNear(occupancy, 1e-5));
  EXPECT_EQ(tiled.occupancy_limit.view, std::isnan(occupancy) ? "" : "shared memory");
  if (run.All<DeviceRow>().at(0).compute_major >= 9) {
    EXPECT_EQ(run.Named<KernelRow>("clustered").at(0).cluster_x, 2);
  }
  EXPECT_THAT(run.Named<KernelRow>("tiny"), testing::IsEmpty()) << "its launch failed";
  EXPECT_EQ(std::ranges::count_if(run.Named<CallRow>("cudaLaunchKernel"),
                                  [](const CallRow& call) { return call.result != 0; }),
            1);
  const auto twins = run.Named<KernelRow>("twin");
  ASSERT_EQ(twins.size(), 2U);
  EXPECT_NE(twins[0].name, twins[1].name);
}

void ExpectTourMemory(const Recorded& run) {
  std::vector<std::string> copies;
  for (const CopyRow& copy : run.All<CopyRow>()) {
    copies.push_back(fmt::format("{} {} {}>{}", copy.direction.view, copy.bytes,
                                 copy.source_memory.view, copy.destination_memory.view));
  }
  EXPECT_THAT(copies,
              UnorderedElementsAre("HtoD 1048576 pageable>device", "DtoD 524288 device>device",
                                   "DtoH 262144 device>pinned"));
  EXPECT_EQ(run.All<MemsetRow>().at(0).bytes, 2 * kMiB);

  std::vector<std::string> changes;
  for (const AllocationRow& row : run.All<AllocationRow>()) {
    if (row.bytes < kMiB) continue;
    changes.push_back(fmt::format("{} {} {} {}", row.call.view, row.operation.view, row.memory.view,
                                  row.bytes / kMiB));
  }
  EXPECT_THAT(changes,
              UnorderedElementsAre("cudaMalloc allocate device 1", "cudaMalloc allocate device 2",
                                   "cudaMallocHost allocate pinned 1", "cuMemMap allocate mapped 4",
                                   "cuMemUnmap free mapped 4", "cudaFree free device 1"));
}

void ExpectTourSyncs(const Recorded& run) {
  std::map<std::string_view, SyncRow> syncs;
  for (const SyncRow& sync : run.All<SyncRow>())
    EXPECT_TRUE(syncs.emplace(sync.kind.view, sync).second);
  const int64_t producer = run.Named<KernelRow>("tiled").at(0).stream;
  const int64_t consumer = run.Named<CopyRow>("DtoH").at(0).stream;
  EXPECT_NE(producer, consumer);
  EXPECT_EQ(syncs.at("record").stream, producer);
  EXPECT_EQ(syncs.at("wait").stream, consumer);
  EXPECT_EQ(syncs.at("wait").record_correlation, syncs.at("record").correlation);
  EXPECT_EQ(syncs.at("stream").stream, consumer);
  EXPECT_EQ(syncs.at("device").device, run.All<KernelRow>().at(0).device);
}

}  // namespace

void ExpectVectorAdd(const Recorded& run) {
  const auto kernels = run.All<KernelRow>();
  EXPECT_EQ(kernels.size(), 50U);
  for (const KernelRow& kernel : kernels) {
    EXPECT_THAT(std::string(kernel.name.view), testing::StartsWith("vector_add"));
    EXPECT_EQ(std::tuple(kernel.grid_x, kernel.grid_y, kernel.grid_z), std::tuple(4096, 1, 1));
    EXPECT_EQ(std::tuple(kernel.block_x, kernel.block_y, kernel.block_z), std::tuple(256, 1, 1));
  }
  ExpectSound(run);
}

void ExpectTour(const Recorded& run, double occupancy) {
  ExpectSound(run);
  ExpectTourKernels(run, occupancy);
  ExpectTourMemory(run);
  ExpectTourSyncs(run);
  std::vector<std::string> calls;
  for (const CallRow& call : run.All<CallRow>())
    calls.push_back(fmt::format("{} {}", call.api.view, call.name.view));
  EXPECT_THAT(calls, IsSupersetOf({"runtime cudaLaunchKernel", "driver cuLaunchKernel",
                                   "driver cuDevicePrimaryCtxRetain", "driver cuLibraryLoadData"}));
  EXPECT_GT(run.trace.RowCount(TableId::overheads), 0U);
  EXPECT_GT(run.All<DeviceRow>().at(0).sm_count, 0);
}

void ExpectGraphNodes(const Recorded& run) {
  std::map<int64_t, int> by_launch;
  for (const KernelRow& kernel : run.All<KernelRow>()) {
    EXPECT_EQ(kernel.call.view, "cudaGraphLaunch");
    EXPECT_NE(kernel.graph, kNull);
    ++by_launch[kernel.correlation];
  }
  EXPECT_THAT(by_launch,
              testing::AllOf(testing::SizeIs(10), testing::Each(testing::Pair(testing::_, 3))));
  EXPECT_EQ(run.trace.RowCount(TableId::copies), 10U);
  EXPECT_EQ(run.trace.RowCount(TableId::memsets), 10U);
  ExpectSound(run);
}

}  // namespace wg::test
