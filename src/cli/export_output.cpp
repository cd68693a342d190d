#include "cli/export_output.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "base/error.h"
#include "import/paths.h"
#include "os/staged_file.h"
#include "os/terminal.h"
#include "store/trace.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;

void Rename(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error) throw Error("cannot create {}: {}.", to.string(), error.message());
}

bool IsWarpglassTrace(const fs::path& file) {
  return store::Trace::Recognises(os::File::OpenForReading(file).FirstBytes(64));
}

void CheckReplaceable(const fs::path& file, const ExportOutput& output) {
  std::error_code ignored;
  const std::string name = file.string();
  if (fs::is_directory(file, ignored)) throw Error("{} is a folder.\n  Give a file's name.", name);
  // An empty file, as mktemp makes, holds nothing to lose.
  if (!fs::is_regular_file(file, ignored) || fs::is_empty(file, ignored)) return;

  const auto holds_file = [&](const std::string& input) {
    return fs::equivalent(input, file, ignored) ||
           fs::equivalent(input, fs::canonical(file, ignored).parent_path(), ignored);
  };
  // Deeper in a folder it may be an older export, which is passed over. A trace is not.
  const auto found = import::FindAmong(output.inputs, file);
  if (std::ranges::any_of(output.inputs, holds_file) || (found && import::BeginsAsTrace(file))) {
    throw Error("{} is an input, and the export would replace it.\n  Choose another name.", name);
  }
  if (IsWarpglassTrace(file)) {
    throw Error("{} is a recording, and the export would replace it.\n  Choose another name.",
                name);
  }
  if (!output.force) throw os::AlreadyExists(name);
}

void WriteToStandardOutput(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() &&
      std::fflush(stdout) == 0)
    return;
  throw Error("cannot write the output: {}.", SystemMessage(errno));
}

}  // namespace

void ExportOutput::CheckFile() const {
  if (path != "-") return CheckReplaceable(path, *this);
  if (os::TerminalOf(stdout)) {
    throw UsageError("an export is not for a terminal.\n  Give -o a file, or pipe the output.");
  }
}

void ExportOutput::CheckFolder(const std::vector<std::string>& files) const {
  std::error_code ignored;
  if (path == "-" || (fs::exists(path, ignored) && !fs::is_directory(path, ignored))) {
    throw Error("{} is not a folder.\n  This format is a folder, with a file for each table.",
                path.string());
  }
  for (const std::string& file : files) CheckReplaceable(file, *this);
}

void ExportOutput::WriteFile(const std::function<void(const exports::Sink&)>& write) const {
  if (path == "-") return write(WriteToStandardOutput);
  os::WriteWholeFile(path, os::IfExists::kReplace, [&](os::File& file) {
    write([&](std::string_view bytes) { file.Write(bytes); });
  });
}

void ExportOutput::WriteFolder(const std::function<void(const std::string&)>& write) const {
  std::error_code reported_next;
  fs::create_directories(path, reported_next);
  // It is private: its files get the modes of those that they replace only when they are whole.
  const os::TemporaryFolder partial(path);
  write(partial.path());
  for (const auto& file : std::vector(fs::directory_iterator(partial.path()), {})) {
    const fs::path name = path / file.path().filename();
    os::CopyAccess(name, os::File::OpenForReading(file.path()).descriptor());
    Rename(file, name);
  }
}

}  // namespace wg::cli
