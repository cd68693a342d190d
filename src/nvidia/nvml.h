// NVML, loaded at run time. It comes with the driver, and its header does not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/library.h"

namespace wg::nvidia {

struct Gpu {
  int64_t index = 0;  // As nvidia-smi counts.
  std::string name;
  std::string uuid;
  void* handle = nullptr;
};

struct Reading {
  std::string_view name;
  std::string_view unit;
  double value;
};

struct GpuProcess {
  int64_t pid;           // In a container it may be the host's.
  int64_t memory_bytes;  // Negative if the driver does not tell.
};

class Nvml {
 public:
  // Nothing without NVIDIA's driver. If the library is there and fails, `error` says how.
  static std::optional<Nvml> Start(std::string& error);

  const std::vector<Gpu>& gpus() const { return gpus_; }
  std::string DriverVersion() const;
  // What this GPU does not report is left out.
  std::vector<Reading> Read(const Gpu& gpu) const;
  std::optional<int64_t> UsedBytes(const Gpu& gpu) const;
  // The processes that compute on it.
  std::vector<GpuProcess> Processes(const Gpu& gpu) const;

 private:
  explicit Nvml(os::Library library) : library_(library) {}

  os::Library library_;
  std::vector<Gpu> gpus_;
};

}  // namespace wg::nvidia
