#pragma once

#include <string>
#include <string_view>

namespace wg::test {

// A path below the source tree. WARPGLASS_SOURCE_DIR in the environment overrides where that is,
// for tests that were built on another machine.
std::string SourcePath(std::string_view relative);
// A path below the build tree that holds the running test, such as "bin/warpglass".
std::string BuildPath(std::string_view relative);

std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, std::string_view content);

// A new folder that is removed with all it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

}  // namespace wg::test
