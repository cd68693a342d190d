#include "probe/sdk/runtimes.h"

#include <algorithm>
#include <string>

#include "os/library.h"

namespace wg::probe::sdk {
namespace {

// A program may link the driver and not have used it. It refuses every call until cuInit.
bool IsStartedCudaDriver(const std::string& path) {
  if (path.find("/libcuda.so") == std::string::npos) return false;
  const auto library = os::Library::Load(path);
  int count = 0;
  return library && library->Call(-1, "cuDeviceGetCount", &count) == 0;
}

// The loader opens drivers and layers together, at the first call. Every driver defines this
// function, and so does the loader itself.
bool IsOpenClDriver(const std::string& path) {
  constexpr const char* kEntry = "clGetExtensionFunctionAddress";
  return path.find("/libOpenCL") == std::string::npos && os::LoadedLibraryDefines(path, kEntry);
}

}  // namespace

bool IsCudaInUse() { return std::ranges::any_of(os::LoadedLibraries(), IsStartedCudaDriver); }
bool IsOpenClInUse() { return std::ranges::any_of(os::LoadedLibraries(), IsOpenClDriver); }

}  // namespace wg::probe::sdk
