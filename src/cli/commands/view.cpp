#include <cstdio>
#include <cstdlib>
#include <optional>

#include "api/page.h"
#include "api/viewer.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/view_options.h"
#include "launch/launchpad.h"
#include "os/launch/child.h"
#include "os/launch/stop_signals.h"
#include "os/process_info.h"

namespace wg::cli {
namespace {

// The other end belongs to `trace --view`, which takes the URL and closes it when it is done.
void ServeWhileHeld(const std::string& url) {
  os::File link(os::Descriptor(os::kPassedDescriptor), "the link to `trace --view`");
  link.Write(url + "\n");
  for (char ignored = 0; link.Read({&ignored, 1}) > 0;) {
  }
}

}  // namespace

int View(Words words) {
  std::vector<std::string> paths;
  bool held = false, launches = false;
  Arguments arguments("view", "Opens traces in the dashboard, and prints its URL.");
  arguments.List("FILE", "", paths, "Traces from any supported tool, or folders of them");
  ViewOptions options(arguments);
  arguments.Flag("--launch", launches,
                 "Let the dashboard start runs, for whoever has a second key");
  arguments.Flag("--held", held, "");
  arguments.Hidden();
  arguments.Footer("With no FILE, it lists the traces in the working folder.");
  arguments.Parse(words);

  std::optional<os::StopSignals> signals;
  if (!held) signals.emplace();
  std::optional<launch::Launchpad> launchpad;
  api::Viewer::AddLaunchRoutes add_launch_routes;
  if (launches) {
    add_launch_routes =
        std::bind_front(&launch::Launchpad::AddRoutes, &launchpad.emplace(os::ExecutablePath()));
  }
  const api::Viewer viewer(paths, options.port(), held, add_launch_routes);
  try {
    api::PageFile("index.html");
  } catch (const Error& error) {
    Tell(error.what());
  }
  if (held) {
    ServeWhileHeld(viewer.url());
  } else {
    fmt::print("{}\n", viewer.url());
    std::fflush(stdout);
    std::string first_page = viewer.url();
    if (launchpad) {
      // No link with the key is printed, so that none can be passed on by mistake.
      Tell(
          fmt::format("the launch key is {}\n  The page Launch asks for it. It lets anyone run "
                      "commands as you, so keep it to yourself.",
                      launchpad->key()));
      first_page += "#/launch?key=" + launchpad->key();
    }
    auto redirect = options.Show(first_page);
    Tell("serving until Ctrl-C.");
    signals->Wait();
    redirect.reset();
    if (launchpad) launchpad->Close(Tell);
  }
  std::_Exit(0);  // It holds nothing to save, so it need not wait for a long view or import.
}

}  // namespace wg::cli
