#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <optional>

#include "analysis/table/units.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "cli/upload_options.h"
#include "import/importers.h"
#include "import/paths.h"

namespace wg::cli {
namespace {

using Stage = team::client::Uploader::Stage;

namespace fs = std::filesystem;

os::File OpenRegularFile(const std::string& path) {
  if (std::error_code absent; fs::is_other(path, absent)) {
    throw Error("it is not a regular file, so its upload could not be resumed.");
  }
  return os::File::OpenForReading(path);
}

// Throws NotATrace before anything is sent. A log, a settings file or a database may begin as a
// trace does, so only importing it tells. Gives nothing for a .wg file.
std::optional<import::Imported> ImportUnlessOurs(const import::FoundFile& found) {
  const import::Input input(os::File::OpenForReading(found.path), {});
  if (store::Trace::Recognises(input.start())) return std::nullopt;
  // The importer's own refusal, with its advice, is too long for each file of a folder.
  if (found.in_folder && !import::IsTrace(input.start()))
    throw import::NotATrace("it is no trace.");
  return import::ImportFile(os::File::OpenForReading(found.path));
}

// As the user named it, or the name of the working folder.
std::string FolderOf(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path().lexically_normal();
  if (!folder.empty() && folder != "." && folder.filename() != "..") return folder.relative_path();
  return fs::absolute(path).lexically_normal().parent_path().filename();
}

// Gives up once nothing has worked for `patience_ns`.
void Send(team::client::Uploader& uploader, uint64_t bytes, int64_t patience_ns, bool quiet) {
  StatusLine status;
  team::client::Backoff backoff;
  int64_t failing_since_ns = 0;
  uint64_t acknowledged = 0;
  for (Stage stage = Stage::kBehind; stage != Stage::kCompleted;) {
    try {
      const bool had_page = !uploader.page().empty();
      stage = uploader.Step(true);
      if (!had_page || stage != Stage::kBehind || uploader.acknowledged_bytes() != acknowledged) {
        failing_since_ns = 0;
        backoff.Reset();
      }
      acknowledged = uploader.acknowledged_bytes();
      if (quiet || bytes < 8 * team::kPartBytes) continue;
      status.Show(stage == Stage::kSent
                      ? "warpglass: the server is checking the file"
                      : fmt::format("warpglass: uploaded {} of {}",
                                    analysis::FormatBytes(static_cast<int64_t>(acknowledged)),
                                    analysis::FormatBytes(static_cast<int64_t>(bytes))));
    } catch (const net::Unavailable& error) {
      const bool first = failing_since_ns == 0;
      if (first) failing_since_ns = os::NowNs();
      const int64_t left_ns = failing_since_ns + patience_ns - os::NowNs();
      if (left_ns <= 0) throw;
      if (first && !quiet) Tell(fmt::format("{} Trying again.", error.what()));
      os::SleepNs(std::min(backoff.NextNs(), left_ns));
    }
  }
}

}  // namespace

int Upload(Words words) {
  std::vector<std::string> paths;
  std::string name;
  bool quiet = false;
  bool keep_arguments = false;
  int64_t patience_ns = 30 * os::kSecondNs;
  Arguments arguments("upload", "Sends traces to a team server, and prints the URL of each.");
  arguments.List("FILE", "", paths, "Traces, or folders of them");
  arguments.Required();
  const DestinationOptions options(arguments, "--url");
  arguments.Text("--name", "NAME", name, "The trace's name on the server");
  arguments.Duration("--retry-for", patience_ns,
                     "Give up once the server has failed for so long (default: 30s)");
  arguments.Flag("--keep-arguments", keep_arguments,
                 "Send other tools' traces as they are, secrets and all");
  arguments.Flag("-q,--quiet", quiet, "Print only URLs and failures");
  arguments.Footer("Running it again resumes, and sends nothing that the server already has.");
  arguments.Parse(words);
  const team::client::Destination destination = options.Resolve();
  const std::vector<import::FoundFile> files = import::FindFiles(paths);
  if (!name.empty() && files.size() > 1) throw UsageError("--name goes with a single file.");
  std::signal(SIGPIPE, SIG_IGN);

  int sent = 0;
  int failed = 0;
  for (const import::FoundFile& found : files) {
    try {
      os::File file = OpenRegularFile(found.path);
      team::client::CommandHandling commands{.keep_arguments = keep_arguments};
      // Another tool's trace goes as its import if it holds a command line, so that no secret
      // leaves this machine.
      if (const auto imported = ImportUnlessOurs(found);
          imported && imported->hid_commands && !keep_arguments) {
        commands.source = team::Extend(file, {}, file.Size());
        file = os::File::CreateTemporary(found.path);
        file.WriteAllOf(imported->trace.file());
        if (!quiet) {
          Tell(
              fmt::format("{} holds command lines, so its import is sent, with those masked.\n"
                          "  --keep-arguments sends the file itself.",
                          found.path));
        }
      }
      const uint64_t bytes = file.Size();
      team::client::Uploader uploader(destination, std::move(file),
                                      {name, options.tags(), FolderOf(found.path)}, commands);
      Send(uploader, bytes, patience_ns, quiet);
      ++sent;
      if (!quiet) {
        Tell(uploader.was_already_there()
                 ? fmt::format("{} was already there.", found.path)
                 : fmt::format("uploaded {} ({}).", found.path,
                               analysis::FormatBytes(static_cast<int64_t>(bytes))));
      }
      if (!uploader.problem().empty()) {
        Tell(fmt::format("the server keeps {}, but {}", found.path, uploader.problem()));
      }
      fmt::print("{}\n", uploader.page());
      std::fflush(stdout);
    } catch (const net::Unavailable& error) {
      throw Error("{} is not uploaded: {}\n  Run the same command again to resume.", found.path,
                  error.what());
    } catch (const Error& error) {
      const bool stray =
          found.in_folder && dynamic_cast<const import::NotATrace*>(&error) != nullptr;
      if (!stray) ++failed;
      if (stray && quiet) continue;
      Tell(fmt::format("{} is {}: {}", found.path, stray ? "passed over" : "not uploaded",
                       error.what()));
    }
  }
  if (sent == 0 && failed == 0) throw Error("{} holds no trace.", paths[0]);
  return failed == 0 ? 0 : 1;
}

}  // namespace wg::cli
