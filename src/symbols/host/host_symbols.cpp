#include "symbols/host/host_symbols.h"

#include <optional>

#include "os/file.h"
#include "symbols/demangle.h"
#include "symbols/host/debug_info.h"
#include "symbols/host/elf_file.h"

namespace wg::symbols {
namespace {

// Each stays mapped. A job that compiles its kernels' launchers can have any number.
constexpr size_t kMaxModules = 512;

}  // namespace

struct HostSymbols::Module {
  std::unique_ptr<ElfFile> file;
  std::unique_ptr<ElfFile> debug_file;
  std::optional<DebugInfo> debug_info;
};

HostSymbols::HostSymbols() = default;
HostSymbols::~HostSymbols() = default;

std::vector<SourceFrame> HostSymbols::Resolve(const std::string& path, uint64_t address,
                                              bool with_lines) {
  const auto status = os::StatusOfFile(path);
  if (!status) return {SourceFrame{}};
  if (modules_.size() > kMaxModules) modules_.clear();
  auto& module = modules_[{status->id.first, status->id.second, status->modified_ns}];
  if (module == nullptr) {
    module = std::make_unique<Module>();
    module->file = ElfFile::Open(path);
    if (module->file != nullptr) module->debug_file = module->file->OpenDebugFile(path);
  }
  if (module->file == nullptr) return {SourceFrame{}};

  std::vector<SourceFrame> frames;
  if (with_lines) {
    if (!module->debug_info)
      module->debug_info.emplace((module->debug_file ? module->debug_file : module->file)->elf());
    frames = module->debug_info->FramesAt(address);
  }
  if (frames.empty()) frames.emplace_back();
  std::string_view symbol = module->file->FunctionAt(address);
  if (symbol.empty() && module->debug_file) symbol = module->debug_file->FunctionAt(address);
  if (!symbol.empty()) frames.back().symbol = symbol;
  return frames;
}

std::string ShortFunctionName(std::string_view symbol) {
  // After a dot come the compiler's words for its clones, such as .cold and .isra.0.
  const std::string full = DemangleWithoutParameters(symbol.substr(0, symbol.find('.')));
  std::string name;
  int depth = 0;
  for (size_t i = 0; i < full.size(); ++i) {
    const std::string_view rest = std::string_view(full).substr(i);
    if (rest.starts_with("operator")) {
      const size_t size = std::min(rest.find_first_not_of("<>=-", 8), rest.size());
      if (depth == 0) name += rest.substr(0, size);
      i += size - 1;
    } else if (rest[0] == '<') {
      if (depth++ == 0) name += "<…>";
    } else if (rest[0] == '>' && depth > 0) {
      --depth;
    } else if (depth == 0) {
      name += rest[0];
    }
  }
  return name;
}

}  // namespace wg::symbols
