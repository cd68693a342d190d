#include "nvidia/counters/api.h"

#include <filesystem>

#include "nvidia/driver.h"
#ifdef WARPGLASS_CUDA
#include "nvidia/cupti_search.h"
#endif

namespace wg::nvidia {
namespace {

constexpr int kNotImplemented = 11;

bool HasCounters(const os::Library& cupti) {
  void (*function)() = nullptr;
  return cupti.Bind(abi::RangeProfilerEnable::kFunction, function);
}

// For the values of CUptiResult that a user can do something about.
const char* ReasonFor(int result) {
  switch (result) {
    case 8: return "there is too little free memory for them. Leave some of the GPU's memory free.";
    case 26:
    case 36:
      return "another tool holds them, and a GPU's counters serve one at a time. Stop the other "
             "profiler or `warpglass monitor`; for DCGM, run `dcgmi profile --pause`.";
    case 33:
    case 40: return "this virtual GPU does not allow profiling. Ask its host to enable that.";
    case 35:
      return "the driver lets only administrators read them. Run as root (in a container, with "
             "--cap-add SYS_ADMIN), or load the nvidia module with "
             "NVreg_RestrictProfilingToAdminUsers=0.";
    case 41: return "they are off under confidential computing.";
    case 43: return "CUPTI does not read them on this MIG device. Use a whole GPU.";
    case 45: return "under WSL they must be allowed in the NVIDIA Control Panel of Windows.";
    default: return nullptr;
  }
}

}  // namespace

CounterApi CounterApi::Load() {
#ifdef WARPGLASS_CUDA
  const auto driver = Driver::Load();
  std::optional<os::Library> too_old;
  const CuptiSearch search = FindCupti(driver ? driver->version() : 0, [&](const Cupti& cupti) {
    if (HasCounters(cupti.library)) return CUPTI_SUCCESS;
    too_old = cupti.library;
    return CUPTI_ERROR_NOT_SUPPORTED;
  });
  if (!search.found && !too_old) throw CounterError("they need CUPTI. {}", search.Explain());
  return CounterApi(search.found ? search.found->library : *too_old);
#else
  throw CounterError(
      "this build has no CUDA support. Build it with conda or a CUDA toolkit present.");
#endif
}

CounterApi::CounterApi(os::Library cupti) : cupti_(cupti) {
  if (!HasCounters(cupti)) {
    throw CounterError(
        "they need the CUPTI of CUDA 12.6 or later, and {} is older. Install a newer one, and set "
        "WARPGLASS_CUPTI to the path of its libcupti.so.",
        cupti.path());
  }
  // CUPTI asks for this by name alone, and pip's folders are on no library path.
  os::Library::Load(std::filesystem::path(cupti.path()).replace_filename("libnvperf_host.so"));
}

std::vector<std::string> CounterApi::KnownChips() const {
  const auto chips = Call(abi::ProfilerHostGetSupportedChips{}).chips;
  return {chips.data, chips.data + chips.size};
}

int CounterApi::Invoke(const char* function, void* parameters) const {
  return cupti_.Call<int>(kNotImplemented, function, parameters);
}

void CounterApi::Fail(const char* function, int result) const {
  if (const char* reason = ReasonFor(result)) throw CounterError("{}", reason);
  const char* name = nullptr;
  const bool named = cupti_.Call(-1, "cuptiGetResultString", result, &name) == 0;
  throw CounterError("{} gave {}.", function, named ? name : std::to_string(result));
}

std::vector<CounterGpu> OpenGpus(const CounterApi& api) {
  const auto driver = Driver::Load();
  if (!driver) throw CounterError("they need an NVIDIA GPU, and its driver is not installed.");
  if (const auto failure = driver->Initialize()) {
    throw CounterError("CUDA finds no GPU ({}). Check that nvidia-smi works.", *failure);
  }
  api.Call(abi::ProfilerInitialize{});
  std::vector<CounterGpu> gpus;
  for (int ordinal = 0; ordinal < driver->DeviceCount(); ++ordinal) {
    const auto device = static_cast<size_t>(ordinal);
    gpus.push_back({device, api.Call(abi::DeviceGetChipName{.device = device}).chip,
                    driver->Name(ordinal), driver->Uuid(ordinal)});
  }
  if (gpus.empty()) throw CounterError("CUDA finds no GPU. Check CUDA_VISIBLE_DEVICES.");
  return gpus;
}

}  // namespace wg::nvidia
