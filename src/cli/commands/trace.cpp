#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cli/commands/commands.h"
#include "cli/counter_options.h"
#include "cli/output.h"
#include "cli/record_options.h"
#include "cli/recording.h"
#include "cli/unrecorded.h"
#include "cli/upload_options.h"
#include "cli/view_options.h"
#include "record/launch/launcher.h"

namespace wg::cli {
namespace {

void DeclareSignal(Arguments& arguments, const std::string& name, int& signal,
                   const std::string& help) {
  const auto parse = [&signal](const std::string& value) {
    const std::string plain = value.substr(value.starts_with("SIG") ? 3 : 0);
    if (plain != "USR1" && plain != "USR2") throw UsageError("'{}' is not USR1 or USR2.", value);
    signal = plain == "USR1" ? SIGUSR1 : SIGUSR2;
  };
  arguments.Custom(name, "USR1|USR2", parse, help);
}

void CheckSignals(const record::Options& options, record::LaunchOptions& launch) {
  if (options.paused && (launch.toggle_signal == 0 || options.delay_ns != 0)) {
    throw UsageError("--paused needs --toggle-signal, and cannot go with --delay.");
  }
  if (options.keep_last_ns == 0 && launch.dump_signal != 0)
    throw UsageError("--dump-signal needs --last.");
  if (launch.dump_signal != 0 && launch.dump_signal == launch.toggle_signal) {
    throw UsageError("--dump-signal and --toggle-signal must differ.");
  }
}

}  // namespace

int Trace(Words words) {
  Arguments arguments("trace", "Runs a command and records what it does on the GPU.");
  RecordOptions shared(arguments);
  bool counters = false;
  arguments.Flag("--counters", counters, "Also sample the GPUs' hardware counters");
  SamplingOptions sampling(arguments, 200'000);
  record::LaunchOptions launch;
  bool paused = false;
  bool no_preload = false;
  int64_t linger_ns = record::Options().linger_ns;
  DeclareSignal(arguments, "--toggle-signal", launch.toggle_signal,
                "This signal to warpglass turns capture on and off");
  arguments.Flag("--paused", paused, "With it: begin with capture off");
  DeclareSignal(arguments, "--dump-signal", launch.dump_signal,
                "With --last: this signal saves what is held");
  arguments.Duration("--linger", linger_ns,
                     "Wait so long for leftover children to use a GPU (default: 5s)");
  arguments.Flag("--no-preload", no_preload, "Leave LD_PRELOAD alone; _exit then counts as a kill");
  LiveView view(arguments);
  LiveUpload upload(arguments);
  arguments.Footer("The command follows --, as in: warpglass trace -o run.wg -- python train.py");

  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() && !words.empty() && !words[0].starts_with('-')) {
    throw UsageError("the command has to follow --, as in: warpglass trace -- {}", words[0]);
  }
  arguments.Parse({words.begin(), dashes});
  if (words.end() - dashes < 2)
    throw UsageError("no command was given.\n  Try: warpglass trace -- python train.py");
  launch.command.assign(dashes + 1, words.end());

  record::Options options = shared.Resolve(launch.command[0], getpid(), launch.toggle_signal != 0);
  options.paused = paused;
  options.linger_ns = linger_ns;
  CheckSignals(options, launch);
  view.Check();
  RefuseToReplaceInput(options.path, launch.command);
  if (counters) {
    options.sampling = sampling.Resolve();
  } else if (sampling.given()) {
    throw UsageError("--metrics and --counter-interval need --counters.");
  }

  upload.Resolve(options, shared.quiet());

  try {
    record::CheckCommand(launch.command[0]);
    RunUnrecordedIfLimited(launch.command, options, options.sampling.interval_ns != 0);
    auto recording = std::make_unique<Recording>(options, !no_preload, shared.quiet());
    launch.environment = recording->environment();
    launch.use_tsc = options.settings.use_tsc;
    view.Start(options.path);
    launch.helper = upload.Start(recording->file());
    const int status = record::Launch(
        launch, {.record = [&](record::Job job) { return recording->Run(std::move(job)); },
                 .release = [&] { recording->HandOver(); },
                 .tell = Tell,
                 .signalled = [&](int signal) { view.OnSignal(signal); }});
    upload.Finish(recording->path());
    view.Finish();
    return status;
  } catch (const record::CommandError& error) {
    Tell(error.what());
    return error.status();
  }
}

}  // namespace wg::cli
