// Names and lines for addresses in the host's executables and libraries.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

namespace wg::symbols {

struct SourceFrame {
  std::string symbol;  // Mangled; empty if unknown.
  std::string file;
  int64_t line = 0;
};

// Reads each file once, when it is first asked about.
class HostSymbols {
 public:
  HostSymbols();
  ~HostSymbols();

  // At least one frame: the functions inlined at that address, innermost first, then the one that
  // holds them. `address` is as the file gives it. Lines take far longer to find than names.
  std::vector<SourceFrame> Resolve(const std::string& path, uint64_t address, bool with_lines);

 private:
  struct Module;
  // By device, inode and time of change, since a job may build a program and then rebuild it.
  std::map<std::tuple<uint64_t, uint64_t, int64_t>, std::unique_ptr<Module>> modules_;
};

// "ns::Class<…>::Method": demangled, with no parameters and no template arguments.
std::string ShortFunctionName(std::string_view symbol);

}  // namespace wg::symbols
