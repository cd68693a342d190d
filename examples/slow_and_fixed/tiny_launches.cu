// Each step launches a hundred kernels that take less time than their launches.
#include "example.h"

constexpr int kElements = 1 << 15;
constexpr int kSteps = 100;
constexpr int kSweeps = 100;

static void Step(float* values, cudaStream_t stream) {
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    relax<<<kElements / kBlock, kBlock, 0, stream>>>(values, 1);  // The fault.
  }
}

static void Run(bool as_graph) {
  float* values = nullptr;
  cudaStream_t stream = nullptr;
  Check(cudaMalloc(&values, kElements * sizeof(float)));
  Check(cudaStreamCreate(&stream));
  if (as_graph) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t steps = nullptr;
    Check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    Step(values, stream);
    Check(cudaStreamEndCapture(stream, &graph));
    Check(cudaGraphInstantiate(&steps, graph));
    for (int step = 0; step < kSteps; ++step) Check(cudaGraphLaunch(steps, stream));
    Check(cudaGraphExecDestroy(steps));
    Check(cudaGraphDestroy(graph));
  } else {
    for (int step = 0; step < kSteps; ++step) Step(values, stream);
  }
  Check(cudaStreamSynchronize(stream));
  Check(cudaStreamDestroy(stream));
  Check(cudaFree(values));
}

int main(int argc, char** argv) {
  return RunForms(argc, argv, [] { Run(false); }, [] { Run(true); });
}
