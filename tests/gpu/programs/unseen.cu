// Work and waits that CUPTI's records do not show as they are. The argument names the case. It
// needs CUDA 13 and a Hopper GPU or later.
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <thread>
#include <vector>

#include "common.h"

__device__ unsigned passes;

__global__ void tiny() {}
__global__ void work(unsigned long long duration_ns) { SpinNs(duration_ns); }
__global__ void loop_body(cudaGraphConditionalHandle again) {
  SpinNs(50'000);
  cudaGraphSetConditional(again, ++passes % 10 != 0);
}
__global__ void heavy() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  SpinNs(1'000'000);
}
__global__ void light() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  SpinNs(20'000);
}
__global__ void many_barriers() { asm volatile("bar.sync 15, 32;"); }

namespace {

constexpr int kRounds = 20;

// The first launch of a kernel loads it, which is no part of any case.
cudaStream_t WarmStream() {
  cudaStream_t stream = NewStream();
  work<<<1, 1, 0, stream>>>(1000);
  CHECK(cudaStreamSynchronize(stream));
  return stream;
}

// Three windows of five queued launches. Each launch is a kernel, an event and ten passes of a
// loop.
void GraphLoop() {
  cudaStream_t stream = NewStream();
  cudaEvent_t event;
  CHECK(cudaEventCreate(&event));
  cudaGraph_t graph;
  CHECK(cudaGraphCreate(&graph, 0));
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(tiny), 1, 1};
  cudaGraphNode_t first, second, third;
  CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
  CHECK(cudaGraphAddEventRecordNode(&second, graph, &first, 1, event));
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional};
  CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  CHECK(cudaGraphAddNode(&third, graph, &second, nullptr, 1, &loop));
  CHECK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                      cudaStreamCaptureModeGlobal));
  loop_body<<<1, 1, 0, stream>>>(loop.conditional.handle);
  CHECK(cudaStreamEndCapture(stream, nullptr));
  cudaGraphExec_t executable = Instantiated(graph);
  for (int window = 0; window < 3; ++window) {
    usleep(400'000);
    CHECK(cudaProfilerStart());
    for (int i = 0; i < 5; ++i) CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaProfilerStop());
  }
}

// The updates come while earlier launches are still queued.
void GraphUpdate() {
  cudaStream_t stream = NewStream();
  const auto capture = [&](const char* range) {
    nvtxRangePushA(range);
    cudaGraph_t graph = Captured(stream, [&] {
      for (int i = 0; i < 2; ++i) work<<<1, 1, 0, stream>>>(2'000'000);
    });
    nvtxRangePop();
    return graph;
  };
  cudaGraphExec_t executable = Instantiated(capture("first"));
  CHECK(cudaGraphLaunch(executable, stream));
  for (const auto& [range, launches] : {std::pair("second", 2), std::pair("third", 3)}) {
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphExecUpdate(executable, capture(range), &result));
    for (int i = 0; i < launches; ++i) CHECK(cudaGraphLaunch(executable, stream));
  }
  CHECK(cudaStreamSynchronize(stream));
}

void WorkThenHostFunction(cudaStream_t stream) {
  work<<<1, 1, 0, stream>>>(200'000);
  CHECK(cudaLaunchHostFunc(stream, [](void*) { usleep(2000); }, nullptr));
}

void HostFunctions(bool sync_each) {
  cudaStream_t stream = WarmStream();
  for (int i = 0; i < kRounds; ++i) {
    WorkThenHostFunction(stream);
    if (sync_each) CHECK(cudaStreamSynchronize(stream));
  }
  CHECK(cudaStreamSynchronize(stream));
}

// The host function is in a stream with no work, and only events tie it to the rest.
void SideHostFunctions() {
  cudaStream_t stream = WarmStream(), side = NewStream();
  cudaEvent_t done;
  CHECK(cudaEventCreate(&done));
  for (int i = 0; i < kRounds; ++i) {
    CHECK(cudaLaunchHostFunc(side, [](void*) { usleep(2000); }, nullptr));
    CHECK(cudaEventRecord(done, side));
    CHECK(i % 2 == 0 ? cudaEventSynchronize(done) : cudaStreamWaitEvent(stream, done));
    work<<<1, 1, 0, stream>>>(200'000);
    CHECK(cudaStreamSynchronize(stream));
  }
}

void HostNodes() {
  cudaStream_t stream = WarmStream();
  cudaGraphExec_t executable = Instantiated(Captured(stream, [&] {
    WorkThenHostFunction(stream);
    work<<<1, 1, 0, stream>>>(200'000);
  }));
  for (int i = 0; i < kRounds; ++i) CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaStreamSynchronize(stream));
}

// Every other wait is part of a batch. One more batch only writes.
void ValueWaits() {
  volatile unsigned* flags;
  CHECK(cudaMallocHost((void**)&flags, 8));
  flags[0] = 0;
  cudaStream_t stream = WarmStream();
  std::thread producer([=] {
    for (int i = 1; i <= kRounds; ++i) {
      usleep(2000);
      flags[0] = i;
    }
  });
  const auto address = reinterpret_cast<CUdeviceptr>(flags);
  CUstreamBatchMemOpParams batch[2]{};
  batch[0].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, address + 4};
  CHECK(DRIVER(cuStreamBatchMemOp_v2)(stream, 1, batch, 0));
  for (unsigned i = 1; i <= kRounds; ++i) {
    batch[1].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, address, {i}};
    CHECK(i % 2 == 0 ? DRIVER(cuStreamBatchMemOp_v2)(stream, 2, batch, 0)
                     : DRIVER(cuStreamWaitValue32_v2)(stream, address, i, 0));
    work<<<1, 1, 0, stream>>>(200'000);
  }
  CHECK(cudaStreamSynchronize(stream));
  producer.join();
}

void EarlyStarts() {
  cudaStream_t stream = NewStream();
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 1, 0, stream, &early, 1};
  cudaFuncAttributes loaded;
  CHECK(cudaFuncGetAttributes(&loaded, light));
  for (int i = 0; i < kRounds; ++i) {
    heavy<<<1, 1, 0, stream>>>();
    CHECK(cudaLaunchKernelEx(&config, light));
  }
  CHECK(cudaStreamSynchronize(stream));
}

void Polls() {
  cudaStream_t stream = WarmStream();
  cudaEvent_t event;
  CHECK(cudaEventCreate(&event));
  for (int i = 0; i < kRounds; ++i) {
    work<<<1, 1, 0, stream>>>(1'000'000);
    CHECK(cudaEventRecord(event, stream));
    while ((i % 2 == 0 ? cudaEventQuery(event) : cudaStreamQuery(stream)) == cudaErrorNotReady) {
    }
  }
}

// Neither of the first two ever runs. The third is recorded and waited for outside the capture.
void Events() {
  cudaStream_t first = NewStream(), second = NewStream(), other = NewStream();
  cudaEvent_t captured, plain;
  CHECK(cudaEventCreate(&captured));
  CHECK(cudaEventCreate(&plain));
  Captured(first, [&] {
    for (const auto& [from, to] : {std::pair(first, second), std::pair(second, first)}) {
      tiny<<<1, 1, 0, from>>>();
      CHECK(cudaEventRecord(captured, from));
      CHECK(cudaStreamWaitEvent(to, captured));
    }
    CHECK(cudaEventRecord(plain, other));
  });
  CUcontext context;
  CHECK(DRIVER(cuCtxGetCurrent)(&context));
  CHECK(DRIVER(cuCtxRecordEvent)(context, plain));
  CHECK(DRIVER(cuCtxWaitEvent)(context, plain));
}

void Memory() {
  cudaStream_t stream = NewStream();
  // As a pool does: mapped piece by piece, and unmapped at once.
  constexpr size_t kPiece = 64 << 20;
  CUmemAllocationProp where{CU_MEM_ALLOCATION_TYPE_PINNED};
  where.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUdeviceptr base;
  CHECK(DRIVER(cuMemAddressReserve)(&base, 8 * kPiece, 0, 0, 0));
  for (size_t piece = 0; piece < 8; ++piece) {
    CUmemGenericAllocationHandle handle;
    CHECK(DRIVER(cuMemCreate)(&handle, kPiece, &where, 0));
    CHECK(DRIVER(cuMemMap)(base + piece * kPiece, kPiece, 0, handle, 0));
    CHECK(DRIVER(cuMemRelease)(handle));
    const CUmemAccessDesc access{where.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CHECK(DRIVER(cuMemSetAccess)(base + piece * kPiece, kPiece, &access, 1));
    if (piece % 4 == 3) CHECK(DRIVER(cuMemUnmap)(base + (piece - 3) * kPiece, 4 * kPiece));
  }

  constexpr size_t kCopies = 64;
  char *host, *device;
  CHECK(cudaMallocHost(&host, kCopies * 8192));
  CHECK(cudaMalloc(&device, kCopies * 8192));
  std::vector<void*> to, from;
  for (size_t i = 0; i < kCopies; ++i) {
    to.push_back(device + i * 8192);
    from.push_back(host + i * 8192);
  }
  const std::vector<size_t> sizes(kCopies, 4096);
  cudaMemcpyAttributes in_order{cudaMemcpySrcAccessOrderStream};
  size_t first = 0;
  for (int i = 0; i < 10; ++i) {
    CHECK(cudaMemcpyBatchAsync(to.data(), from.data(), sizes.data(), kCopies, &in_order, &first, 1,
                               stream));
  }
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaFree(device));

  // One block lives within the graph, and one outlives it.
  void *within, *kept;
  cudaGraphExec_t executable = Instantiated(Captured(stream, [&] {
    CHECK(cudaMallocAsync(&within, 1 << 30, stream));
    CHECK(cudaMemsetAsync(within, 0, 1 << 30, stream));
    CHECK(cudaFreeAsync(within, stream));
    CHECK(cudaMallocAsync(&kept, 1 << 20, stream));
  }));
  for (int i = 0; i < 5; ++i) {
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaFreeAsync(kept, stream));
  }
  CHECK(cudaStreamSynchronize(stream));
}

// Each launch is in a range whose name is the occupancy that the CUDA runtime gives for it.
void LaunchWithOccupancy(void (*kernel)(), unsigned threads, size_t shared_bytes,
                         unsigned cluster) {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
  size.val.clusterDim = {cluster, 1, 1};
  const cudaLaunchConfig_t config{4096, threads, shared_bytes, nullptr, &size, cluster > 1};
  int fit = 0;
  CHECK(cluster > 1
            ? cudaOccupancyMaxActiveClusters(&fit, kernel, &config)
            : cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fit, kernel, threads, shared_bytes));
  const double blocks = cluster > 1 ? 1.0 * fit * cluster / device.multiProcessorCount : fit;
  nvtxRangePushA(std::to_string(blocks * threads / device.maxThreadsPerMultiProcessor).c_str());
  CHECK(cudaLaunchKernelEx(&config, kernel));
  CHECK(cudaDeviceSynchronize());
  nvtxRangePop();
}

void Occupancy() {
  LaunchWithOccupancy(tiny, 128, 0, 1);
  LaunchWithOccupancy(tiny, 128, 45 << 10, 1);
  LaunchWithOccupancy(tiny, 64, 0, 2);
  LaunchWithOccupancy(tiny, 384, 200 << 10, 16);
  LaunchWithOccupancy(many_barriers, 32, 0, 1);
}

}  // namespace

int main(int argc, char** argv) {
  return RunCase({{"graph_loop", GraphLoop},
                  {"graph_update", GraphUpdate},
                  {"host_functions", [] { HostFunctions(false); }},
                  {"synced_host_functions", [] { HostFunctions(true); }},
                  {"side_host_functions", SideHostFunctions},
                  {"host_nodes", HostNodes},
                  {"value_waits", ValueWaits},
                  {"early_starts", EarlyStarts},
                  {"polls", Polls},
                  {"events", Events},
                  {"memory", Memory},
                  {"occupancy", Occupancy}},
                 argc, argv);
}
