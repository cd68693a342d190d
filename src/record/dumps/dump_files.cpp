#include "record/dumps/dump_files.h"

#include <fmt/core.h>

#include <filesystem>

#include "os/staged_file.h"

namespace wg::record {

DumpNames::DumpNames(const std::string& trace_path)
    : stem_(trace_path.substr(0, trace_path.size() - (trace_path.ends_with(".wg") ? 3 : 0))) {}

std::string DumpNames::Next() {
  std::string path;
  do {
    path = fmt::format("{}.dump{}.wg", stem_, ++count_);
  } while (std::filesystem::exists(path));
  return path;
}

void WriteDump(const std::string& path, const os::File& trace,
               const std::function<void(os::File)>& write) {
  std::error_code reported_below;  // The job may have removed the folder.
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), reported_below);
  os::StagedFile staged(path, trace.DescriptorPath());
  write(staged.file().Duplicate());
  staged.Publish(os::IfExists::kRefuse);
}

}  // namespace wg::record
