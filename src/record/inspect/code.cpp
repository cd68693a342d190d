#include "record/inspect/code.h"

#include <algorithm>
#include <deque>
#include <future>

#include "os/file.h"
#include "symbols/cubin/nvdisasm.h"
#include "wire/harvest.h"

namespace wg::record {
namespace {

constexpr size_t kDisassemblersAtOnce = 8;

constexpr Problem kNoNvdisasm{
    kWarning, "no_nvdisasm",
    "nvdisasm was not found, so there is no disassembly, basic block or instruction mix, fewer "
    "causes are named, and a wait in a loop may miss its load. Install it (conda-forge's "
    "cuda-nvdisasm, or the CUDA toolkit) and put it on PATH, or set WARPGLASS_NVDISASM."};
constexpr Problem kNoCubin{
    kWarning, "cubin_missing",
    "CUPTI did not hand over the code of some kernels, so they are reported by address alone."};

// In separately compiled code, each function has a section, which its callers' relocations name.
std::vector<KernelCode::Part> PartsOf(const symbols::Cubin& cubin,
                                      const symbols::Cubin::Symbol& kernel) {
  std::vector<KernelCode::Part> parts;
  std::set<uint32_t> seen;
  uint64_t end = 0;
  const auto add = [&](const symbols::Cubin::Symbol& function) {
    if (!function.is_function || !seen.insert(function.section).second) return;
    parts.push_back(
        {function.section, static_cast<size_t>(&function - cubin.symbols().data()), end});
    const size_t bytes = cubin.sections()[function.section].bytes.size();
    end += bytes - bytes % symbols::kInstructionBytes;
  };
  add(kernel);
  for (size_t done = 0; done < parts.size();) {
    const auto& section = cubin.sections()[parts[done++].section];
    for (const auto& relocation : cubin.RelocationsOf(section)) add(*relocation.symbol);
  }
  return parts;
}

}  // namespace

std::optional<uint64_t> KernelCode::StartOf(const std::string& function) const {
  if (cubin == nullptr) return function == symbol ? std::optional<uint64_t>(0) : std::nullopt;
  const symbols::Cubin::Symbol* found = cubin->FindFunction(function);
  if (found == nullptr) return std::nullopt;
  const auto part = std::ranges::find(parts, found->section, &Part::section);
  return part != parts.end() ? std::optional(part->base + found->offset) : std::nullopt;
}

CodeLibrary::Module& CodeLibrary::Open(uint32_t checksum) {
  const auto [entry, is_new] = modules_.try_emplace(checksum);
  if (!is_new) return entry->second;
  try {
    auto bytes = os::ReadSmallFile(wire::CubinPath(folder_, checksum));
    bytes ? void(entry->second.cubin.emplace(std::move(*bytes))) : notes_.Count(kNoCubin);
  } catch (const symbols::DamagedCubin& damage) {
    Complain(damage);
  }
  return entry->second;
}

const KernelCode& CodeLibrary::Find(uint32_t checksum, const std::string& symbol) {
  const auto [entry, is_new] = kernels_.try_emplace({checksum, symbol});
  KernelCode& kernel = entry->second;
  if (!is_new) return kernel;
  kernel = {.checksum = checksum, .symbol = symbol, .fingerprint = checksum};
  const std::optional<symbols::Cubin>& cubin = Open(checksum).cubin;
  if (!cubin) return kernel;
  try {
    const symbols::Cubin::Symbol* function = cubin->FindFunction(symbol);
    if (function == nullptr) throw symbols::DamagedCubin("it lacks a kernel that ran from it");
    kernel.parts = PartsOf(*cubin, *function);
    kernel.cubin = &*cubin;
    kernel.fingerprint = 0;
    for (const KernelCode::Part& part : kernel.parts) {
      kernel.fingerprint = kernel.fingerprint * 31 +
                           std::hash<std::string_view>()(cubin->sections()[part.section].bytes);
    }
  } catch (const symbols::DamagedCubin& damage) {
    Complain(damage);
  }
  return kernel;
}

void CodeLibrary::Disassemble(const std::set<const KernelCode*>& kernels) {
  std::map<uint32_t, std::vector<size_t>> wanted;
  for (const KernelCode* kernel : kernels) {
    for (const KernelCode::Part& part : kernel->parts)
      wanted[kernel->checksum].push_back(part.symbol);
  }
  if (wanted.empty()) return;
  const std::optional<std::string> program = symbols::FindNvdisasm();
  if (!program) return notes_.Count(kNoNvdisasm);

  std::deque<std::pair<uint32_t, std::future<std::string>>> running;
  const auto finish_one = [&] {
    auto& [checksum, output] = running.front();
    try {
      modules_[checksum].disassemblies = symbols::ParseDisassembly(output.get());
    } catch (const Error& error) {
      notes_.Count({kWarning, "not_disassembled",
                    fmt::format("Some kernels have no disassembly or basic blocks: {}. It may be "
                                "older than their compiler; WARPGLASS_NVDISASM names another.",
                                error.what())});
    }
    running.pop_front();
  };
  for (const auto& [checksum, numbers] : wanted) {
    if (running.size() == kDisassemblersAtOnce) finish_one();
    running.emplace_back(checksum, std::async(std::launch::async, symbols::RunNvdisasm, *program,
                                              wire::CubinPath(folder_, checksum), numbers));
  }
  while (!running.empty()) finish_one();
}

symbols::Listing CodeLibrary::ListingOf(const KernelCode& kernel, const KernelCode::Part& part) {
  const symbols::Cubin::Section& section = kernel.cubin->sections()[part.section];
  const symbols::Disassemblies& all = modules_[kernel.checksum].disassemblies;
  const auto found = all.find(section.name);
  return symbols::Decode(section.bytes, found != all.end() ? &found->second : nullptr, part.base);
}

const symbols::LineTable* CodeLibrary::LinesOf(const KernelCode& kernel) {
  Module& module = modules_[kernel.checksum];
  try {
    if (!std::exchange(module.lines_were_read, true)) module.lines.emplace(*kernel.cubin);
  } catch (const symbols::DamagedCubin& damage) {
    Complain(damage);
  }
  return module.lines ? &*module.lines : nullptr;
}

void CodeLibrary::Complain(const symbols::DamagedCubin& damage) {
  notes_.Count({kWarning, "cubin_damaged",
                fmt::format("A cubin cannot be read in full: {}. Its kernels are reported without "
                            "source lines. Build them again.",
                            damage.what())});
}

}  // namespace wg::record
