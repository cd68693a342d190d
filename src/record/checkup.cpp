#include "record/checkup.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <span>

#include "nvidia/driver.h"
#include "nvidia/nvml.h"
#include "os/file.h"
#include "os/library.h"
#include "record/launch/environment.h"

#ifdef WARPGLASS_CUDA
#include "nvidia/cupti_search.h"
#endif

namespace wg::record {
namespace {

using enum Finding::State;

Finding CheckProbe() {
  std::string error;
  if (os::Library::Load(ProbeCorePath(), &error) && os::Library::Load(ProbePath(), &error)) {
    return {"probe", kOk, ProbePath()};
  }
  return {"probe", kBroken, error, "Keep the bin and lib folders of an installation together."};
}

Finding CheckDriver(const std::optional<nvidia::Driver>& driver) {
  if (!driver) {
    return {"driver", kAbsent, "No NVIDIA driver for CUDA 12 or later (libcuda.so.1).",
            "To trace CUDA, install the driver. In a container, start it with --gpus all."};
  }
  if (const auto error = driver->Initialize()) {
    const bool no_gpu = *error == "CUDA_ERROR_NO_DEVICE" || *error == "CUDA_ERROR_STUB_LIBRARY";
    return {"driver", no_gpu ? kAbsent : kBroken,
            fmt::format("The driver does not start: {}.", *error),
            "Check nvidia-smi and CUDA_VISIBLE_DEVICES. After a driver upgrade, reboot."};
  }
  std::vector<std::string> names;
  names.reserve(driver->DeviceCount());
  for (int device = 0; device < driver->DeviceCount(); ++device)
    names.push_back(driver->Name(device));
  return {"driver", kOk,
          fmt::format("CUDA {}; {}", nvidia::CudaVersionText(driver->version()),
                      fmt::join(names, ", "))};
}

Finding CheckCupti([[maybe_unused]] int driver_version, bool has_gpu) {
  const Finding::State failed = has_gpu ? kBroken : kAbsent;
#ifdef WARPGLASS_CUDA
  const auto search = nvidia::FindCupti(driver_version, [&](const nvidia::Cupti& cupti) {
    if (!has_gpu) return CUPTI_SUCCESS;
    CUpti_SubscriberHandle subscriber = nullptr;
    return cupti.Subscribe(
        &subscriber, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
  });
  if (!search.found) {
    return {"cupti", failed,
            "None that works. A program that brings its own, as PyTorch does, can still be traced.",
            search.Explain()};
  }
  return {"cupti", kOk,
          fmt::format("For CUDA {}: {}", search.found->cuda_major, search.found->library.path())};
#else
  return {"cupti", failed, "This build of Warpglass has no CUDA probe.",
          "Build again with conda, micromamba or a CUDA toolkit present."};
#endif
}

Finding CheckNvml(bool has_gpu) {
  std::string error = "libnvidia-ml.so.1 was not found";
  if (const auto nvml = nvidia::Nvml::Start(error))
    return {"nvml", kOk, "Driver " + nvml->DriverVersion()};
  return {
      "nvml", has_gpu ? kBroken : kAbsent,
      fmt::format("No samples of GPU power, clocks or use: {}.", error),
      "NVML comes with the driver. In a container, add `utility` to NVIDIA_DRIVER_CAPABILITIES."};
}

// The number after `label` in one of /proc's lists.
std::optional<uint64_t> NumberAfter(const std::string& path, std::string_view label, int base) {
  const std::string text = os::ReadSmallFile(path).value_or("");
  const size_t at = text.find(label);
  if (at == std::string::npos) return std::nullopt;
  return std::strtoull(text.c_str() + at + label.size(), nullptr, base);
}

Finding CheckCounters() {
  constexpr uint64_t kSysAdminOrPerfmon = uint64_t{1} << 21 | uint64_t{1} << 38;
  constexpr const char* kCure =
      "Tracing does not need them. For counters, run as root (in a container, with --cap-add "
      "SYS_ADMIN), or load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0.";
  const auto admin_only = NumberAfter("/proc/driver/nvidia/params", "RmProfilingAdminOnly:", 10);
  if (!admin_only)
    return {"counters", kAbsent, "No NVIDIA kernel module says who may read hardware counters.",
            kCure};
  if (*admin_only == 0) return {"counters", kOk, "The driver lets every user read them."};
  if ((NumberAfter("/proc/self/status", "CapEff:", 16).value_or(0) & kSysAdminOrPerfmon) != 0) {
    return {"counters", kOk, "The driver lets only administrators read them, and you are one."};
  }
  return {"counters", kAbsent, "The driver lets only administrators read them.", kCure};
}

Finding CheckOpenCl() {
  constexpr unsigned kPlatformName = 0x0902;
  const auto loader = os::Library::Load("libOpenCL.so.1");
  int (*list)(unsigned, void**, unsigned*) = nullptr;
  int (*describe)(void*, unsigned, size_t, void*, size_t*) = nullptr;
  if (!loader || !loader->Bind("clGetPlatformIDs", list) ||
      !loader->Bind("clGetPlatformInfo", describe)) {
    return {"opencl", kAbsent, "No OpenCL loader (libOpenCL.so.1).",
            "To trace OpenCL, install ocl-icd-libopencl1."};
  }
  std::array<void*, 16> platforms{};
  unsigned count = 0;
  if (list(platforms.size(), platforms.data(), &count) != 0 || count == 0) {
    return {"opencl", kAbsent, "The loader finds no OpenCL platform.",
            "Install your GPU's OpenCL driver, or pocl-opencl-icd to run on the CPU."};
  }
  if (os::ReadSmallFile(loader->path()).value_or("").find("OPENCL_LAYERS") == std::string::npos) {
    return {
        "opencl", kAbsent,
        fmt::format("The loader {} has no layers, so OpenCL cannot be traced.", loader->path()),
        "Install ocl-icd-libopencl1 2.3 or later, and put its folder first in LD_LIBRARY_PATH."};
  }
  std::vector<std::string> names;
  for (void* platform : std::span(platforms).first(std::min<size_t>(count, platforms.size()))) {
    std::array<char, 256> name{};
    describe(platform, kPlatformName, name.size() - 1, name.data(), nullptr);
    names.emplace_back(name.data());
  }
  return {"opencl", kOk, fmt::format("{}", fmt::join(names, ", "))};
}

}  // namespace

std::vector<Finding> CheckMachine() {
  const auto driver = nvidia::Driver::Load();
  const Finding of_driver = CheckDriver(driver);
  const bool has_gpu = of_driver.state == kOk;
  return {CheckProbe(),       of_driver,       CheckCupti(driver ? driver->version() : 0, has_gpu),
          CheckNvml(has_gpu), CheckCounters(), CheckOpenCl()};
}

}  // namespace wg::record
