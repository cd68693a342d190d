// Tests find a line by the word in its comment.
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

__global__ void Plain(float* data) { data[threadIdx.x] += 1; }

template <int kStep>
__global__ void Templated(float* data) {
  data[threadIdx.x] += kStep;
}

__global__ void Captured(float* data) { data[threadIdx.x] *= 2; }

int main() {
  float* data = nullptr;
  cudaMalloc(&data, 1024);        // @allocation
  Plain<<<1, 32>>>(data);         // @plain
  Templated<2><<<1, 32>>>(data);  // @templated
  cudaDeviceSynchronize();        // @sync

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(data, 0, 512, stream);  // @memset
  nvtxRangePushA("layer");
  Captured<<<1, 32, 0, stream>>>(data);  // @first_node
  nvtxRangePop();
  Captured<<<1, 32, 0, stream>>>(data);                                      // @second_node
  cudaMemcpyAsync(data + 128, data, 512, cudaMemcpyDeviceToDevice, stream);  // @copy
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  cudaGraphDestroy(graph);
  for (int i = 0; i < 3; ++i) {
    nvtxRangePushA("replay");
    cudaGraphLaunch(ready, stream);  // @replay
    nvtxRangePop();
  }
  return cudaStreamSynchronize(stream);
}
