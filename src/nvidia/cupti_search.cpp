#include "nvidia/cupti_search.h"

#include <fmt/core.h>

#include <cstdlib>
#include <set>

#include "nvidia/driver.h"
#include "os/cuda_installations.h"
#include "os/file.h"

namespace wg::nvidia {
namespace {

constexpr int kOldestMajor = 12;
constexpr int kNewestMajor = 13;

std::vector<std::string> Candidates(int driver_major) {
  if (const char* chosen = std::getenv(kCuptiVariable)) return {chosen};
  std::vector<std::string> candidates;
  std::vector<std::string> beside_runtime;
  for (const std::string& path : os::LoadedLibraries()) {
    const size_t slash = path.rfind('/');
    const std::string file = path.substr(slash + 1);
    if (file.starts_with("libcupti")) candidates.push_back(path);
    if (slash != std::string::npos &&
        (file.starts_with("libcudart") || file.starts_with("libnvrtc"))) {
      // The second is where pip puts it for CUDA 12.
      beside_runtime.push_back(os::EscapeGlob(path.substr(0, slash)) + "{,/../../cuda_cupti/lib}");
    }
  }

  // The driver's own major version first, then the older one, then one that is too new: that will
  // not work, but the user should hear that it was seen.
  for (const int major : driver_major >= kNewestMajor ? std::array{13, 12} : std::array{12, 13}) {
    const std::string file = fmt::format("libcupti.so.{}", major);
    const auto add = [&](const std::vector<std::string>& paths) {
      candidates.insert(candidates.end(), paths.begin(), paths.end());
    };
    for (const std::string& folder : beside_runtime)
      add(os::Glob(fmt::format("{}/{}", folder, file)));
    candidates.push_back(file);
    // The last folder is a build tree's link to the toolkit that built it.
    add(os::FindInCudaInstallations("{{,extras/CUPTI/}lib{64,},lib/warpglass/cupti}/" + file));
  }
  return candidates;
}

std::optional<std::string> Objection(const Cupti& cupti, int driver_version) {
  if (cupti.cuda_major < kOldestMajor) return "Warpglass needs CUDA 12 or 13";
  if (cupti.cuda_major > kNewestMajor) return "this Warpglass knows only CUDA 12 and 13";
  if (driver_version != 0 && cupti.cuda_major > driver_version / 1000) return "it is too new";
  return std::nullopt;
}

}  // namespace

CuptiSearch FindCupti(int driver_version, const std::function<CUptiResult(const Cupti&)>& start,
                      const Cupti* in_use) {
  CuptiSearch search{.driver_version = driver_version};
  std::set<std::string> tried;
  auto names = Candidates(driver_version == 0 ? kNewestMajor : driver_version / 1000);
  if (in_use != nullptr) names.insert(names.begin(), in_use->library.path());
  for (const std::string& name : names) {
    std::string error;
    const std::optional<Cupti> cupti = Cupti::Load(name, error);
    if (!cupti) {
      const bool just_absent =
          name.find('/') == std::string::npos && error.starts_with(name + ": cannot open");
      if (!just_absent) search.rejected.push_back(error);
      continue;
    }
    if (!tried.insert(cupti->library.path()).second) continue;
    std::optional<std::string> objection = Objection(*cupti, driver_version);
    if (!objection) {
      const CUptiResult result = start(*cupti);
      if (result == CUPTI_SUCCESS) {
        search.found = cupti;
        break;
      }
      objection = "it gave " + cupti->ResultName(result);
    }
    search.rejected.push_back(
        fmt::format("{} is for CUDA {} and the driver for CUDA {}: {}", cupti->library.path(),
                    cupti->cuda_major,
                    driver_version == 0 ? "unknown" : CudaVersionText(driver_version), *objection));
  }
  return search;
}

std::string CuptiSearch::Explain() const {
  std::string text = rejected.empty() ? "No libcupti was found. " : "No libcupti works. ";
  for (const std::string& reason : rejected) text += reason + ". ";
  const int major =
      driver_version == 0 ? kNewestMajor : std::min(driver_version / 1000, kNewestMajor);
  if (major < kOldestMajor) return text + "Upgrade to a driver for CUDA 12 or later.";
  return text + fmt::format(
                    "Install CUPTI for CUDA {0}: it is in the toolkit, in conda-forge's cuda-cupti "
                    "and in pip's {1}. If need be, set {2} to the path of its libcupti.so.",
                    major, major == 12 ? "nvidia-cuda-cupti-cu12" : "nvidia-cuda-cupti",
                    kCuptiVariable);
}

}  // namespace wg::nvidia
