#include "cli/view_options.h"

#include <sys/socket.h>

#include <array>
#include <filesystem>

#include "base/error.h"
#include "cli/output.h"
#include "cli/values.h"
#include "os/detached.h"
#include "os/file.h"
#include "os/process_info.h"
#include "os/stop_signals.h"
#include "os/variable.h"

namespace wg::cli {
namespace {

Arguments& WithViewFlag(Arguments& arguments, bool& wanted) {
  arguments.Flag("--view", wanted, "Show the trace in the dashboard as it grows, and afterwards");
  return arguments;
}

}  // namespace

ViewOptions::ViewOptions(Arguments& arguments) {
  const auto parse = [this](const std::string& text) {
    const int64_t port = ParseCount(text);
    if (port > UINT16_MAX) throw UsageError("a port is at most 65535.");
    port_ = static_cast<uint16_t>(port);
  };
  arguments.Custom("--port", "N", parse, "The dashboard's port; by default any that is free");
  arguments.Flag("--no-browser", no_browser_, "Only print the dashboard's URL");
}

std::unique_ptr<RedirectPage> ViewOptions::Show(const std::string& url) const {
  std::string browser = os::Variable("BROWSER");
  const bool has_screen =
      !os::Variable("DISPLAY").empty() || !os::Variable("WAYLAND_DISPLAY").empty();
  const bool remote = !os::Variable("SSH_CONNECTION").empty();
  if (browser.empty() && has_screen && !remote) browser = "xdg-open";
  if (!no_browser_ && !browser.empty()) {
    try {
      auto redirect = std::make_unique<RedirectPage>(url);
      const os::File nothing = os::File::OpenForReading("/dev/null");
      os::SpawnDetached({"/usr/bin/env", browser, redirect->url()},
                        os::Descriptor(dup(nothing.descriptor())));
      return redirect;
    } catch (const std::exception& error) {
      Tell(fmt::format("no browser was opened: {}\n  Open the URL yourself.", error.what()));
    }
  } else if (remote) {
    const int port = std::stoi(url.substr(url.rfind(':') + 1));
    Tell(fmt::format("to reach it from your own machine: ssh -L {0}:127.0.0.1:{0} HOST", port));
  }
  return nullptr;
}

LiveView::LiveView(Arguments& arguments) : options_(WithViewFlag(arguments, wanted_)) {}

void LiveView::Check() const {
  if (!wanted_ && options_.given()) throw UsageError("--port and --no-browser need --view.");
}

void LiveView::Start(const std::string& trace_path) {
  if (!wanted_) return;
  if (!std::filesystem::is_regular_file(trace_path)) {
    throw UsageError("--view needs the trace to go to a regular file.");
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot make a socket pair: {}.", SystemMessage(errno));
  }
  hold_ = os::Descriptor(ends[0]);
  const std::string path = trace_path.starts_with('-') ? "./" + trace_path : trace_path;
  os::SpawnDetached(
      {os::ExecutablePath(), "view", "--held", "--port", std::to_string(options_.port()), path},
      os::Descriptor(ends[1]));
  for (char letter = 0; read(hold_.number(), &letter, 1) > 0 && letter != '\n';) url_ += letter;
  if (url_.empty()) throw Error("the dashboard did not start, so neither did the command.");
  Tell("watch it at " + url_);
  redirect_ = options_.Show(url_);
}

void LiveView::OnSignal(int signal) { told_to_end_ |= signal == SIGTERM || signal == SIGHUP; }

void LiveView::Finish() const {
  if (!wanted_ || told_to_end_) return;
  const os::StopSignals signals;
  Tell(fmt::format("the dashboard stays at {} until Ctrl-C.", url_));
  signals.Wait();
}

}  // namespace wg::cli
