#include "symbols/cubin/nvdisasm.h"

#include <fmt/format.h>

#include "base/error.h"
#include "os/clock.h"
#include "os/cuda_installations.h"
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
  if (auto on_path = os::FindOnPath("nvdisasm")) return on_path;
  const std::vector<std::string> installed = os::FindInCudaInstallations("bin/nvdisasm");
  return installed.empty() ? std::nullopt : std::optional(installed.front());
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
