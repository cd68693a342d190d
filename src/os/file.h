#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "os/descriptor.h"

namespace wg::os {

enum class IfExists { kRefuse, kReplace };

// What kRefuse throws, for those who look before they begin a long job.
Error AlreadyExists(const std::string& path);

// An open file. Every failure is an Error that names it.
class File {
 public:
  File(Descriptor descriptor, std::string name)
      : descriptor_(std::move(descriptor)), name_(std::move(name)) {}

  static File OpenForReading(const std::string& path);
  // Replacing empties the old file at once. staged_file.h has the ways that keep it until the new
  // one is whole.
  static File Create(const std::string& path, IfExists if_exists);
  // A file in $TMPDIR with no name, which vanishes when closed. `label` stands for it in messages.
  static File CreateTemporary(std::string label);
  // Likewise, but in memory.
  static File CreateInMemory(std::string label);
  // For reading too. It is created if it is missing.
  static File OpenForAppending(const std::string& path);

  File Duplicate() const;
  // False if another opening of the file has the lock, which lasts until that one is closed.
  bool TryLock();
  uint64_t Size() const;
  // These return fewer bytes than asked for only at the end of the file. Read also works on pipes.
  size_t ReadAt(uint64_t offset, std::span<char> into) const;
  size_t Read(std::span<char> into);
  std::string FirstBytes(size_t count) const;
  void Write(std::string_view bytes);
  // Writes the whole of another file, or its first `most_bytes`.
  void WriteAllOf(const File& source, uint64_t most_bytes = UINT64_MAX);

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_.number(); }
  // A path that leads this process to the file, even if it has no name.
  std::string DescriptorPath() const { return "/proc/self/fd/" + std::to_string(descriptor()); }

 private:
  Descriptor descriptor_;
  std::string name_;
};

// A new folder that only this user may enter. It goes, with all that it holds.
class TemporaryFolder {
 public:
  // In $TMPDIR, unless `parent` is given. Throws an Error.
  explicit TemporaryFolder(const std::string& parent = "");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// `id` is the same for all the names and links of a file.
struct FileStatus {
  std::pair<uint64_t, uint64_t> id;
  int64_t modified_ns;
};
// Nothing if there is no such file.
std::optional<FileStatus> StatusOfFile(const std::string& path);

// These two set errno if they return false.
bool MayWrite(const std::string& path);
bool MayExecute(const std::string& path);

// The paths that match a shell's pattern, in which {a,b} stands for either.
std::vector<std::string> Glob(const std::string& pattern);
// The pattern that matches only this path.
std::string EscapeGlob(std::string_view path);
// The first executable file of that name in a folder of PATH.
std::optional<std::string> FindOnPath(std::string_view name);

// If a standard stream is closed, keeps its number from going to a file that messages would then be
// written into. A program that we start still finds it closed.
void ReserveStandardStreams();

// Empty if it cannot be opened.
Descriptor TryToOpen(const std::string& path);

// The whole of a small file, such as one in /proc; nothing if it cannot be read.
std::optional<std::string> ReadSmallFile(const std::string& path);

}  // namespace wg::os
