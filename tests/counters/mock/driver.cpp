#include <cupti.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>

#include "machine.h"

int mock::Refusal(const std::string& function, size_t device) {
  const char* wanted = std::getenv("MOCK_REFUSE");
  std::string name;
  size_t on = 0;
  int status = 0;
  std::istringstream(wanted != nullptr ? wanted : "") >> name >> on >> status;
  return name == function && on == device ? status : 0;
}

int mock::WaitForGpu(const char* function) {
  if (!waiting) return 0;
  std::fprintf(stderr, "%s would hang\n", function);
  std::abort();
}

namespace {

CUpti_CallbackFunc callback = nullptr;

template <class Value, class Given>
int Give(Value* to, Given value) {
  *to = static_cast<Value>(value);
  return 0;
}

void LoadModule() {
  const char* path = std::getenv("MOCK_CUBIN");
  std::ifstream file(path != nullptr ? path : MOCK_DEFAULT_CUBIN, std::ios::binary);
  const std::string cubin{std::istreambuf_iterator<char>(file), {}};
  CUpti_ModuleResourceData module{1, cubin.size(), cubin.data()};
  const CUpti_ResourceData resource{.resourceDescriptor = &module};
  // As with the real CUPTI, this one has no data.
  callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, nullptr);
  callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &resource);
}

}  // namespace

// The functions get their names from labels, since CUDA's headers declare them with other types.
#define MOCK(name, ...)                                                              \
  __attribute__((visibility("default"))) int Mock##name(__VA_ARGS__) __asm__(#name); \
  int Mock##name(__VA_ARGS__)

MOCK(cuInit) { return 0; }
MOCK(cuCtxSynchronize) { return mock::WaitForGpu("cuCtxSynchronize"); }
MOCK(cuEventCreate) { return 0; }
MOCK(cuEventDestroy_v2) { return 0; }
MOCK(cuCtxRecordEvent) { return 0; }
MOCK(cuEventQuery) { return mock::waiting ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; }
MOCK(cuGetErrorName, int, const char** name) { return Give(name, "error"); }
MOCK(cuDriverGetVersion, int* version) { return Give(version, 13'000); }
MOCK(cuDeviceGetCount, int* count) { return Give(count, mock::kGpus); }
MOCK(cuDeviceGetName, char* name, int room, int) { return std::snprintf(name, room, "Mock") < 0; }
MOCK(cuDeviceTotalMem_v2, size_t* bytes, int) { return Give(bytes, 1 << 30); }
MOCK(cuDeviceGetAttribute, int* value, int, int) { return Give(value, 0); }
// CUDA counts the GPUs the other way round than NVML, as it may.
MOCK(cuDeviceGetUuid, uint8_t* uuid, int device) {
  std::memset(uuid, 0, 16);
  return Give(uuid + 15, mock::kGpus - 1 - device);
}
MOCK(cuDeviceGetUuid_v2, uint8_t* uuid, int device) {
  MockcuDeviceGetUuid(uuid, device);
  return Give(uuid, std::getenv("MOCK_MIG") != nullptr);
}

MOCK(nvmlInit_v2) {
  const char* delay_ms = std::getenv("MOCK_NVML_MS");
  return delay_ms != nullptr ? usleep(1000 * std::stoi(delay_ms)) : 0;
}
MOCK(nvmlDeviceGetCount_v2, unsigned* count) { return Give(count, mock::kGpus); }
MOCK(nvmlDeviceGetHandleByIndex_v2, unsigned index, size_t* handle) { return Give(handle, index); }
MOCK(nvmlDeviceGetPowerUsage, size_t gpu, unsigned* power) { return Give(power, 123'000 + gpu); }
// Only GPU 0 has the instant power. The field's number is word 0, its status 7 and its value 8.
MOCK(nvmlDeviceGetFieldValues, size_t gpu, int, uint32_t* field) {
  constexpr uint32_t kInstantPower = 186, kNotSupported = 3;
  field[7] = gpu == 0 && field[0] == kInstantPower ? 0 : kNotSupported;
  return Give(field + 8, 456'000);
}
MOCK(nvmlDeviceGetUUID, size_t gpu, char* text, unsigned room) {
  return std::snprintf(text, room, "GPU-00000000-0000-0000-0000-%012zx", gpu) < 0;
}
MOCK(nvmlDeviceGetComputeRunningProcesses_v3, size_t gpu, unsigned* count, unsigned* first_pid) {
  const char* stranger = std::getenv("MOCK_STRANGER");
  if (stranger != nullptr) *first_pid = std::strtoul(stranger, nullptr, 10);
  return Give(count, stranger != nullptr && gpu == 1);
}

MOCK(cuptiSubscribe, void**, CUpti_CallbackFunc given, void*) { return Give(&callback, given); }
MOCK(cuptiEnableCallback) { return 0; }
MOCK(cuptiGetDeviceId, mock::Context* context, uint32_t* id) { return Give(id, context->device); }

void MockLaunch(mock::Context* context, const char* symbol) {
  [[maybe_unused]] static const int kInjected = [] {
    void* probe = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    const int injected = reinterpret_cast<int (*)()>(dlsym(probe, "InitializeInjection"))();
    LoadModule();
    return injected;
  }();
  static uint32_t correlation = 0;
  const cuLaunchKernel_params shape{nullptr, 4, 1, 1, 32, 1, 1};
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData call{.functionName = "cuLaunchKernel",
                          .functionParams = &shape,
                          .functionReturnValue = &result,
                          .symbolName = symbol,
                          .context = reinterpret_cast<CUcontext>(context),
                          .contextUid = context->id,
                          .correlationId = ++correlation};
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    call.callbackSite = site;
    callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &call);
    mock::last_kernels[context->device] = symbol;
    if (site == CUPTI_API_EXIT) break;
    mock::RunInspected(symbol);
    if (std::strcmp(symbol, "waits_volatile") == 0) mock::waiting = true;
    if (mock::replays) mock::WaitForGpu("a replayed launch");
    if (std::strcmp(symbol, "gather") == 0) mock::waiting = false;
  }
}
