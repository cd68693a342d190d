#include "nvidia/nvml.h"

#include <array>
#include <utility>

namespace wg::nvidia {
namespace {

constexpr int kFunctionNotFound = 13;
constexpr unsigned kSmClock = 1;
constexpr unsigned kMemoryClock = 2;
constexpr unsigned kDieSensor = 0;
constexpr unsigned kInstantPowerField = 186;

struct Utilization {
  unsigned gpu_percent;
  unsigned memory_percent;
};

// nvmlMemory_v2_t, whose `used` leaves out what the driver reserves, as nvidia-smi does.
struct MemoryInfo {
  unsigned version = sizeof(MemoryInfo) | 2U << 24;
  uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

// nvmlFieldValue_t, for a field that holds an unsigned int.
struct FieldValue {
  unsigned field, scope;
  int64_t time_us, latency_us;
  int type, status;
  unsigned value, padding;
};
static_assert(sizeof(FieldValue) == 40);

struct ProcessInfo {
  unsigned pid;
  uint64_t memory_bytes;
  unsigned gpu_instance, compute_instance;
};

// The bits of nvmlClocksThrottleReasons that mean a GPU runs slower than it was asked to.
constexpr std::array<std::pair<std::string_view, uint64_t>, 4> kThrottles{{
    {"throttled_by_power", 0x4 | 0x80},
    {"throttled_by_heat", 0x20 | 0x40},
    {"throttled_by_hardware", 0x8},
    {"throttled_by_settings", 0x2 | 0x10 | 0x100},
}};

// The arguments must have exactly the types that the function takes.
template <class... Args>
int Call(const os::Library& library, const char* name, Args... args) {
  return library.Call<int>(kFunctionNotFound, name, args...);
}

template <class... Args>
std::string CallForText(const os::Library& library, const char* name, Args... args) {
  std::array<char, 128> text{};
  const unsigned room = text.size() - 1;
  return Call(library, name, args..., text.data(), room) == 0 ? text.data() : "";
}

}  // namespace

std::optional<Nvml> Nvml::Start(std::string& error) {
  const auto library = os::Library::Load("libnvidia-ml.so.1");
  if (!library) return std::nullopt;
  unsigned count = 0;
  int result = Call(*library, "nvmlInit_v2");
  if (result == 0) result = Call(*library, "nvmlDeviceGetCount_v2", &count);
  if (result != 0) {
    const char* (*describe)(int) = nullptr;
    error = library->Bind("nvmlErrorString", describe) ? describe(result) : std::to_string(result);
    return std::nullopt;
  }
  Nvml nvml(*library);
  for (unsigned index = 0; index < count; ++index) {
    void* handle = nullptr;
    if (Call(*library, "nvmlDeviceGetHandleByIndex_v2", index, &handle) != 0) continue;
    nvml.gpus_.push_back({index, CallForText(*library, "nvmlDeviceGetName", handle),
                          CallForText(*library, "nvmlDeviceGetUUID", handle), handle});
  }
  return nvml;
}

std::string Nvml::DriverVersion() const {
  return CallForText(library_, "nvmlSystemGetDriverVersion");
}

std::vector<Reading> Nvml::Read(const Gpu& gpu) const {
  const auto get = [&](const char* name, auto... args) {
    return Call(library_, name, gpu.handle, args...) == 0;
  };
  std::vector<Reading> readings;
  const auto add = [&](std::string_view name, std::string_view unit, auto value) {
    readings.push_back({name, unit, static_cast<double>(value)});
  };
  if (Utilization use{}; get("nvmlDeviceGetUtilizationRates", &use)) {
    add("gpu_utilization", "%", use.gpu_percent);
    add("memory_utilization", "%", use.memory_percent);
  }
  if (const auto used = UsedBytes(gpu)) add("memory_used", "bytes", *used);
  unsigned value = 0;
  // nvmlDeviceGetPowerUsage is a mean over a second on most GPUs, but old drivers have no other.
  if (FieldValue power{kInstantPowerField};
      get("nvmlDeviceGetFieldValues", 1, &power) && power.status == 0) {
    add("power", "W", power.value / 1000.0);
  } else if (get("nvmlDeviceGetPowerUsage", &value)) {
    add("power", "W", value / 1000.0);
  }
  if (get("nvmlDeviceGetTemperature", kDieSensor, &value)) add("temperature", "°C", value);
  if (get("nvmlDeviceGetClockInfo", kSmClock, &value)) add("sm_clock", "MHz", value);
  if (get("nvmlDeviceGetClockInfo", kMemoryClock, &value)) add("memory_clock", "MHz", value);
  if (uint64_t reasons = 0; get("nvmlDeviceGetCurrentClocksEventReasons", &reasons) ||
                            get("nvmlDeviceGetCurrentClocksThrottleReasons", &reasons)) {
    for (const auto& [name, bits] : kThrottles) add(name, "", (reasons & bits) != 0);
  }
  return readings;
}

std::optional<int64_t> Nvml::UsedBytes(const Gpu& gpu) const {
  MemoryInfo memory;
  if (Call(library_, "nvmlDeviceGetMemoryInfo_v2", gpu.handle, &memory) != 0) return std::nullopt;
  return memory.used;
}

std::vector<GpuProcess> Nvml::Processes(const Gpu& gpu) const {
  std::vector<ProcessInfo> listed(1024);
  unsigned count = listed.size();
  std::vector<GpuProcess> processes;
  if (Call(library_, "nvmlDeviceGetComputeRunningProcesses_v3", gpu.handle, &count,
           listed.data()) == 0) {
    for (unsigned i = 0; i < count; ++i)
      processes.push_back({listed[i].pid, static_cast<int64_t>(listed[i].memory_bytes)});
  }
  return processes;
}

}  // namespace wg::nvidia
