// The probe's own cost for one CUDA call: both callbacks, as CUPTI makes them for a kernel launch,
// with the ring being drained. It needs no GPU.
#include <benchmark/benchmark.h>

#include <array>

#include "fake_recorder.h"
#include "nvidia/cupti_search.h"
#include "probe/cuda/call_tracer.h"

namespace wg::bench {
namespace {

// The real CUPTI names the callbacks. The two functions that need a driver are replaced.
nvidia::Cupti LoadCupti() {
  nvidia::Cupti cupti =
      nvidia::FindCupti(0, [](const auto&) { return CUPTI_SUCCESS; }).found.value();
  cupti.EnableCallback = [](auto...) { return CUPTI_SUCCESS; };
  cupti.GetStreamIdEx = [](CUcontext, CUstream, uint8_t, uint32_t* number) {
    *number = 7;
    return CUPTI_SUCCESS;
  };
  return cupti;
}

// What no tracer can avoid, for scale.
void TwoTimeStamps(benchmark::State& state) {
  const bool use_tsc = os::HasStableTsc();
  for ([[maybe_unused]] const auto round : state) {
    benchmark::DoNotOptimize(os::ReadTicks(use_tsc));
    benchmark::DoNotOptimize(os::ReadTicks(use_tsc));
  }
}
BENCHMARK(TwoTimeStamps);

void LaunchCall(benchmark::State& state) {
  static const FakeRecorder recorder;
  static const nvidia::Cupti cupti = LoadCupti();
  probe::Session& session = *probe::Session::Get();
  const probe::cuda::LoadedKernels loaded;
  probe::cuda::CallTracer tracer(session, cupti, {}, loaded);
  tracer.OnAttached(nullptr);
  tracer.SetReady(true);

  std::array<std::string, 64> kernels;  // A step of a model uses about this many.
  kernels.fill(std::string(300, 'k'));
  cuLaunchKernel_params parameters{};
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData call{.functionName = "cuLaunchKernel",
                          .functionParams = &parameters,
                          .functionReturnValue = &result,
                          .context = reinterpret_cast<CUcontext>(&parameters)};
  const uint64_t drained_before = recorder.drained_bytes();
  for ([[maybe_unused]] const auto round : state) {
    call.symbolName = kernels[++call.correlationId % kernels.size()].c_str();
    for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
      call.callbackSite = site;
      tracer.OnCall(true, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, call);
    }
  }
  probe::Lane::ForgetNames();
  if (recorder.dropped_records() > 0) state.SkipWithError("records were dropped");
  state.counters["drained_bytes"] = static_cast<double>(recorder.drained_bytes() - drained_before);
}
BENCHMARK(LaunchCall);

}  // namespace
}  // namespace wg::bench

BENCHMARK_MAIN();
