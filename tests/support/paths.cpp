#include "support/paths.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "os/file.h"

namespace wg::test {

namespace fs = std::filesystem;

std::string SourcePath(std::string_view relative) {
  const char* moved = std::getenv("WARPGLASS_SOURCE_DIR");
  return fs::path(moved != nullptr ? moved : WARPGLASS_SOURCE_DIR) / relative;
}

std::string BuildPath(std::string_view relative) {
  // Tests run from <build>/tests/bin.
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path().parent_path() / relative;
}

std::string ReadFile(const std::string& path) {
  const auto content = os::ReadSmallFile(path);
  if (!content) throw Error("cannot read {}", path);
  return *content;
}

void WriteFile(const std::string& path, std::string_view content) {
  os::File::Create(path, os::IfExists::kReplace).Write(content);
}

TempDir::TempDir() : path_(fs::temp_directory_path() / "warpglass-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw Error("mkdtemp: {}", SystemMessage(errno));
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace wg::test
