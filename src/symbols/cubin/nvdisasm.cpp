#include "symbols/cubin/nvdisasm.h"

#include <fmt/format.h>

#include <sstream>

#include "base/error.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/launch/child.h"
#include "os/variable.h"

namespace wg::symbols {
namespace {

constexpr int64_t kLongestRunNs = 120 * os::kSecondNs;
constexpr size_t kLongestComplaint = 300;

}  // namespace

std::optional<std::string> FindNvdisasm() {
  if (const std::string chosen = os::Variable("WARPGLASS_NVDISASM"); !chosen.empty()) {
    return os::MayExecute(chosen) ? std::optional(chosen) : std::nullopt;
  }
  std::string places = os::Variable("PATH");
  for (const char* root : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (!os::Variable(root).empty()) places += fmt::format(":{}/bin", os::Variable(root));
  }
  std::istringstream folders(places + ":/usr/local/cuda/bin:/opt/cuda/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = folder + "/nvdisasm";
    if (!folder.empty() && os::MayExecute(path)) return path;
  }
  return std::nullopt;
}

std::string RunNvdisasm(const std::string& program, const std::string& cubin_path,
                        std::span<const size_t> symbols) {
  const std::string chosen = fmt::format("{}", fmt::join(symbols, ","));
  auto [status, output, errors] =
      os::RunTool({program, "-c", "-ndf", "-fun", chosen, cubin_path}, kLongestRunNs);
  if (status < 0) throw Error("{} crashed or took too long", program);
  if (status == 0) return std::move(output);
  throw Error("{} said \"{}\"", program,
              errors.substr(0, std::min(errors.find('\n'), kLongestComplaint)));
}

}  // namespace wg::symbols
