// The recorder that the SDK's Start spawns. It tells the program, through a socket, which variables
// to set, each ended by a NUL and all by one more; or "!", a message and a NUL. It then records
// until the program ends or sends a byte.
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "base/masked_command.h"
#include "cli/commands/commands.h"
#include "cli/record_options.h"
#include "cli/recording.h"
#include "cli/values.h"
#include "os/process_info.h"
#include "record/launch/launcher.h"

namespace wg::cli {
namespace {

void Send(const os::Descriptor& link, const std::string& text) {
  send(link.number(), text.c_str(), text.size() + 1, MSG_NOSIGNAL);
}

}  // namespace

int Record(Words words) {
  Arguments arguments("record", "Records the process that started it, for the SDK.");
  RecordOptions shared(arguments);
  int64_t pid = 0;
  int64_t descriptor = -1;
  arguments.Count("--pid", pid, "The process");
  arguments.Required();
  arguments.Count("--fd", descriptor, "A socket to it");
  arguments.Required();

  // Found by hand, so that a mistake in the other options can be reported through it.
  const auto given = std::ranges::find(words, "--fd");
  const os::Descriptor link(words.end() - given >= 2 ? static_cast<int>(ParseCount(given[1])) : -1);
  try {
    arguments.Parse(words);
    record::BecomeRecorder();
    // The link is closed when the trace is whole, and not before.
    record::Job job{.command = os::CommandLineOf(static_cast<pid_t>(pid)),
                    .target = static_cast<pid_t>(pid),
                    .link = os::Descriptor(dup(link.number()))};
    // A program that has set its title has arguments in the first word.
    const std::vector<std::string> masked = MaskArguments(job.command, ".");
    const record::Options options =
        shared.Resolve(masked.empty() ? "trace" : masked[0], pid, false);
    Recording recording(options, false, shared.quiet());
    job.start = os::ReadClocks(options.settings.use_tsc);
    for (const std::string& entry : recording.environment()) Send(link, entry);
    Send(link, "");
    _exit(recording.Run(std::move(job)));  // No destructors: NVML's thread may still be running.
  } catch (const std::exception& error) {
    if (!link) throw;
    Send(link, std::string("!") + error.what());
    return 1;
  }
}

}  // namespace wg::cli
