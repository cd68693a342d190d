#include "os/file.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <ranges>

#include "os/clock.h"
#include "os/variable.h"

namespace wg::os {
namespace {

template <class ReadSome>
size_t Fill(std::span<char> into, const std::string& name, ReadSome read_some) {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t got = TEMP_FAILURE_RETRY(read_some(done));
    if (got < 0) throw Error("cannot read {}: {}.", name, SystemMessage(errno));
    if (got == 0) break;
    done += static_cast<size_t>(got);
  }
  return done;
}

std::string TemporaryPlace() { return Variable("TMPDIR").empty() ? "/tmp" : Variable("TMPDIR"); }

}  // namespace

Error AlreadyExists(const std::string& path) {
  return Error("{} already exists.\n  Choose another name, or add --force to replace it.", path);
}

File File::OpenForReading(const std::string& path) {
  Descriptor descriptor = TryToOpen(path);
  if (!descriptor) throw Error("cannot open {}: {}.", path, SystemMessage(errno));
  return {std::move(descriptor), path};
}

File File::Create(const std::string& path, IfExists if_exists) {
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
  Descriptor descriptor(
      open(path.c_str(), flags | (if_exists == IfExists::kRefuse ? O_EXCL : O_TRUNC), 0666));
  if (!descriptor && errno == EEXIST) throw AlreadyExists(path);
  if (!descriptor) throw Error("cannot create {}: {}.", path, SystemMessage(errno));
  return {std::move(descriptor), path};
}

File File::CreateTemporary(std::string label) {
  const std::string folder = TemporaryPlace();
  std::string path = folder + "/warpglass-XXXXXX";
  Descriptor descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!descriptor) {
    throw Error("cannot create a temporary file in {}: {}.\n  Set TMPDIR to a folder with room.",
                folder, SystemMessage(errno));
  }
  unlink(path.c_str());
  return {std::move(descriptor), std::move(label)};
}

File File::CreateInMemory(std::string label) {
  Descriptor descriptor(memfd_create("warpglass", MFD_CLOEXEC));
  if (!descriptor) throw Error("cannot create {}: {}.", label, SystemMessage(errno));
  return {std::move(descriptor), std::move(label)};
}

File File::OpenForAppending(const std::string& path) {
  Descriptor descriptor(open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (!descriptor) throw Error("cannot open {}: {}.", path, SystemMessage(errno));
  return {std::move(descriptor), path};
}

bool File::TryLock() { return flock(descriptor(), LOCK_EX | LOCK_NB) == 0; }

File File::Duplicate() const {
  Descriptor copy(fcntl(descriptor(), F_DUPFD_CLOEXEC, 0));
  if (!copy) throw Error("cannot open {} again: {}.", name_, SystemMessage(errno));
  return {std::move(copy), name_};
}

uint64_t File::Size() const {
  struct stat info{};
  if (fstat(descriptor(), &info) != 0) {
    throw Error("cannot read {}: {}.", name_, SystemMessage(errno));
  }
  return static_cast<uint64_t>(info.st_size);
}

size_t File::ReadAt(uint64_t offset, std::span<char> into) const {
  return Fill(into, name_, [&](size_t done) {
    return pread(descriptor(), &into[done], into.size() - done, static_cast<off_t>(offset + done));
  });
}

size_t File::Read(std::span<char> into) {
  return Fill(into, name_,
              [&](size_t done) { return read(descriptor(), &into[done], into.size() - done); });
}

std::string File::FirstBytes(size_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(ReadAt(0, bytes));
  return bytes;
}

void File::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(write(descriptor(), bytes.data(), bytes.size()));
    if (put < 0) throw Error("cannot write {}: {}.", name_, SystemMessage(errno));
    bytes.remove_prefix(static_cast<size_t>(put));
  }
}

void File::WriteAllOf(const File& source, uint64_t most_bytes) {
  const uint64_t end = std::min(source.Size(), most_bytes);
  std::string block;
  for (uint64_t at = 0; at < end; at += block.size()) {
    block.resize(std::min<uint64_t>(1 << 20, end - at));
    Write({block.data(), source.ReadAt(at, block)});
  }
}

TemporaryFolder::TemporaryFolder(const std::string& parent) {
  // Among the user's own files it is hidden.
  const std::string folder = parent.empty() ? TemporaryPlace() : parent;
  path_ = std::filesystem::absolute(folder) /
          (parent.empty() ? "warpglass-XXXXXX" : ".warpglass-XXXXXX");
  if (mkdtemp(path_.data()) != nullptr) return;
  throw Error("cannot write in {}: {}.{}", folder, SystemMessage(errno),
              parent.empty() ? "\n  Set TMPDIR." : "");
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::optional<FileStatus> StatusOfFile(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) return std::nullopt;
  return FileStatus{{info.st_dev, info.st_ino},
                    info.st_mtim.tv_sec * kSecondNs + info.st_mtim.tv_nsec};
}

bool MayWrite(const std::string& path) { return access(path.c_str(), W_OK) == 0; }
bool MayExecute(const std::string& path) { return access(path.c_str(), X_OK) == 0; }

std::vector<std::string> Glob(const std::string& pattern) {
  glob_t matches{};
  glob(pattern.c_str(), GLOB_BRACE, nullptr, &matches);
  const std::span paths(matches.gl_pathv, matches.gl_pathc);
  std::vector<std::string> found(paths.begin(), paths.end());
  globfree(&matches);
  return found;
}

std::string EscapeGlob(std::string_view path) {
  std::string pattern;
  for (const char letter : path) {
    if (std::string_view("*?[]{},\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::optional<std::string> FindOnPath(std::string_view name) {
  const std::string folders = Variable("PATH");
  for (const auto folder : std::views::split(folders, ':')) {
    std::string path = fmt::format("{}/{}", std::string_view(folder.begin(), folder.end()), name);
    if (!folder.empty() && MayExecute(path)) return path;
  }
  return std::nullopt;
}

void ReserveStandardStreams() {
  for (;;) {
    Descriptor next = TryToOpen("/dev/null");
    if (!next || next.number() > STDERR_FILENO) return;
    next.Release();
  }
}

Descriptor TryToOpen(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

std::optional<std::string> ReadSmallFile(const std::string& path) {
  const Descriptor descriptor = TryToOpen(path);
  if (!descriptor) return std::nullopt;
  std::string content;
  std::array<char, 4096> block;
  for (;;) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor.number(), block.data(), block.size()));
    if (got < 0) return std::nullopt;
    if (got == 0) return content;
    content.append(block.data(), static_cast<size_t>(got));
  }
}

}  // namespace wg::os
