#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "os/descriptor.h"

namespace wg::os {

enum class IfExists { kRefuse, kReplace };

// What kRefuse throws, for those who look before they begin a long job.
Error AlreadyExists(const std::string& path);

// An open file. Every failure is an Error that names it.
class File {
 public:
  static File OpenForReading(const std::string& path);
  // Replacing empties the old file at once. staged_file.h has the ways that keep it until the new
  // one is whole.
  static File Create(const std::string& path, IfExists if_exists);
  // A file in $TMPDIR with no name, which vanishes when closed. `label` stands for it in messages.
  static File CreateTemporary(std::string label);

  File Duplicate() const;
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
  friend class StagedFile;

  File(Descriptor descriptor, std::string name)
      : descriptor_(std::move(descriptor)), name_(std::move(name)) {}

  Descriptor descriptor_;
  std::string name_;
};

// If a standard stream is closed, keeps its number from going to a file that messages would then be
// written into. A program that we start still finds it closed.
void ReserveStandardStreams();

// The whole of a small file, such as one in /proc; nothing if it cannot be read.
std::optional<std::string> ReadSmallFile(const std::string& path);

}  // namespace wg::os
