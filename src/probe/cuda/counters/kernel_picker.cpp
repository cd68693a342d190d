#include "probe/cuda/counters/kernel_picker.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace wg::probe::cuda {
namespace {

// These always wait for a peer, so they are not even tried. PeerWaits finds any others.
constexpr std::array kCollectives{"ncclKernel",
                                  "ncclDevKernel",
                                  "ncclSym",
                                  "nvshmem",
                                  "mscclKernel",
                                  "mscclpp",
                                  "cross_device_reduce",
                                  "one_shot_all_reduce",
                                  "two_shot_all_reduce",
                                  "multimem_all_",
                                  "deep_ep::"};

bool WaitsForPeers(std::string_view name) {
  return std::ranges::any_of(
      kCollectives, [&](const char* part) { return name.find(part) != std::string_view::npos; });
}

}  // namespace

std::string Demangle(const char* symbol) {
  if (!std::string_view(symbol).starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return name != nullptr ? name.get() : symbol;
}

KernelPicker::KernelPicker(Session& session, std::vector<wire::LaunchChoice> choices)
    : session_(session), choices_(std::move(choices)), used_(choices_.size()) {}

KernelPicker::Kernel KernelPicker::Meet(const char* symbol) const {
  Kernel kernel{Demangle(symbol)};
  const std::string by_hash = wire::PatternForSymbol(symbol);
  for (size_t i = 0; i < choices_.size(); ++i) {
    if (choices_[i].NamesKernel(kernel.name) || choices_[i].pattern == symbol ||
        choices_[i].pattern == by_hash) {
      kernel.choices.push_back(i);
    }
  }
  return kernel;
}

uint64_t KernelPicker::OnLaunch(const char* symbol) {
  const std::lock_guard lock(mutex_);
  Kernel& kernel = kernels_[symbol];
  if (kernel.launches == 0) kernel = Meet(symbol);
  ++kernel.launches;
  bool wanted = false;
  for (const size_t i : kernel.choices) {
    if (choices_[i].Takes(kernel.launches)) used_[i] = wanted = true;
  }
  if (!wanted) return 0;
  if (!WaitsForPeers(kernel.name)) return kernel.launches;
  session_.Notify(wire::Severity::kWarning, "kernel_skipped",
                  fmt::format("{} waits for other kernels, so it would hang if measured alone, and "
                              "has no counters. `warpglass trace --counters` samples it.",
                              kernel.name));
  return 0;
}

void KernelPicker::ReportUnused() {
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < choices_.size() && !kernels_.empty(); ++i) {
    if (used_[i]) continue;
    used_[i] = true;
    session_.Notify(wire::Severity::kWarning, "kernel_not_launched",
                    fmt::format("--kernels chose no launch of '{}'. Check the name and START "
                                "against the kernels view of a trace; * stands for any text.",
                                choices_[i].pattern));
  }
}

}  // namespace wg::probe::cuda
