#include "cli/rerun.h"

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "cli/output.h"
#include "cli/recording.h"
#include "record/launch/launcher.h"

namespace wg::cli {

namespace fs = std::filesystem;

int RecordRun(const record::Options& options, const std::vector<std::string>& command, bool quiet) {
  auto recording = std::make_unique<Recording>(options, true, quiet);
  sigset_t mask;
  sigprocmask(SIG_SETMASK, nullptr, &mask);
  try {
    const int status =
        record::Launch({command, recording->environment(), options.settings.use_tsc},
                       {.record = [&](record::Job job) { return recording->Run(std::move(job)); },
                        .release = [&] { recording.reset(); },
                        .tell = Tell});
    sigprocmask(SIG_SETMASK, &mask, nullptr);  // The next run inherits it.
    return status;
  } catch (const record::CommandError&) {
    if (fs::is_regular_file(options.path)) fs::remove(options.path);
    throw;
  }
}

CarryFolder::CarryFolder() : path(fs::absolute(fs::temp_directory_path() / "warpglass-XXXXXX")) {
  if (mkdtemp(path.data()) == nullptr) {
    throw Error("cannot make {}: {}.\n  Set TMPDIR.", path, SystemMessage(errno));
  }
}

CarryFolder::~CarryFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

}  // namespace wg::cli
