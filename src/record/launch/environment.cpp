#include "record/launch/environment.h"

#include <filesystem>

#include "base/error.h"
#include "os/process_info.h"
#include "os/variable.h"
#include "wire/settings.h"

namespace wg::record {
namespace {

namespace fs = std::filesystem;

std::string LibraryPath(const char* file) {
  return fs::path(os::ExecutablePath()).parent_path().parent_path() / "lib/warpglass" / file;
}

}  // namespace

std::string ProbePath() { return LibraryPath("libwarpglass_probe.so"); }
std::string ProbeCorePath() { return LibraryPath("libwarpglass_core.so"); }

ProbeEnvironment ProbeEnvironment::For(const std::string& socket_name, bool preload) {
  const std::string probe = ProbePath();
  for (const std::string& library : {probe, ProbeCorePath()}) {
    if (fs::exists(library)) continue;
    throw Error(
        "the probe is missing: {}.\n  Keep the bin and lib folders of an installation together.",
        library);
  }
  ProbeEnvironment environment;
  const auto set = [&](const char* variable, const std::string& value) {
    environment.entries.push_back(fmt::format("{}={}", variable, value));
  };
  const auto replace = [&](const char* variable) {
    const std::string old = os::Variable(variable);
    if (!old.empty() && old != probe) {
      environment.warnings.push_back(
          fmt::format("{} takes one library, so Warpglass took the place of {}.", variable, old));
    }
    set(variable, probe);
  };
  const auto append = [&](const char* variable, const std::string& item) {
    const std::string old = os::Variable(variable);
    if (old.find(item) == std::string::npos) set(variable, old.empty() ? item : old + ":" + item);
  };

  set(wire::kSocketVariable, socket_name);
  set(wire::kProbeVariable, probe);
  replace("NVTX_INJECTION64_PATH");
#ifdef WARPGLASS_CUDA
  replace("CUDA_INJECTION64_PATH");
#else
  if (fs::exists("/dev/nvidiactl")) {
    environment.warnings.emplace_back(
        "This build of Warpglass cannot trace CUDA. Build it with conda or a CUDA toolkit "
        "present.");
  }
#endif
  if (probe.find(':') == std::string::npos) {
    append("OPENCL_LAYERS", probe);
  } else {
    environment.warnings.emplace_back(
        "OpenCL is not traced, since the path of Warpglass holds a colon. Move it.");
  }

  if (!preload) return environment;
  const std::string shim = LibraryPath("libwarpglass_shim.so");
  if (shim.find_first_of(": ") != std::string::npos || !fs::exists(shim)) {
    environment.warnings.push_back(fmt::format(
        "{} is missing, or cannot be preloaded from a path with a space or colon. A process that "
        "ends by _exit or exec may have untimed kernels.",
        shim));
    return environment;
  }
  append("LD_PRELOAD", shim);
  return environment;
}

}  // namespace wg::record
