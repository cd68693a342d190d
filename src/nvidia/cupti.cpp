#include "nvidia/cupti.h"

namespace wg::nvidia {
namespace {

// Up to CUDA 12 the API version is a plain count, in which 11.8 and 12.1 both report 18. Only the
// library's name tells them apart.
int CudaMajor(uint32_t api_version, const std::string& path) {
  if (api_version >= 130'000) return static_cast<int>(api_version / 10'000);
  return api_version < 18 || path.find("libcupti.so.11") != std::string::npos ? 11 : 12;
}

}  // namespace

std::optional<Cupti> Cupti::Load(const std::string& name, std::string& error) {
  const auto library = os::Library::Load(name, &error);
  if (!library) return std::nullopt;
  Cupti cupti{.library = *library};
  uint32_t api_version = 0;
  if (!library->Bind("cuptiGetVersion", cupti.GetVersion) ||
      cupti.GetVersion(&api_version) != CUPTI_SUCCESS) {
    error = library->path() + " is not CUPTI";
    return std::nullopt;
  }
  cupti.cuda_major = CudaMajor(api_version, library->path());
  bool complete = true;
#define WG_BIND(name) complete &= library->Bind("cupti" #name, cupti.name);
  WG_CUPTI_FUNCTIONS(WG_BIND)
#undef WG_BIND
  if (!complete) cupti.cuda_major = std::min(cupti.cuda_major, 11);
  return cupti;
}

std::string Cupti::ResultName(CUptiResult result) const {
  const char* name = nullptr;
  return GetResultString(result, &name) == CUPTI_SUCCESS ? name : std::to_string(result);
}

}  // namespace wg::nvidia
