#include "cli/view_options.h"

#include <filesystem>

#include "base/error.h"
#include "base/values.h"
#include "cli/output.h"
#include "net/message.h"
#include "os/file.h"
#include "os/launch/child.h"
#include "os/launch/stop_signals.h"
#include "os/process_info.h"
#include "os/sockets/local_socket.h"
#include "os/variable.h"

namespace wg::cli {
namespace {

Arguments& WithViewFlag(Arguments& arguments, bool& wanted) {
  arguments.Flag("--view", wanted, "Show the trace in the dashboard as it grows, and afterwards");
  return arguments;
}

// A private page that sends a browser on to the dashboard. The dashboard's own URL holds its token,
// and every user of the machine can read a browser's arguments. Returns the page's URL.
std::string WriteRedirectPage(const std::string& url, const os::TemporaryFolder& folder) {
  const std::string path = folder.path() + "/dashboard.html";
  os::File::Create(path, os::IfExists::kRefuse)
      .Write(fmt::format("<!doctype html>\n<meta http-equiv=\"refresh\" content=\"0;url={0}\">\n"
                         "<title>Warpglass</title>\n<a href=\"{0}\">Open the dashboard</a>\n",
                         url));
  std::filesystem::permissions(path, std::filesystem::perms{0600});
  return "file://" + net::PercentEncoded(path, "/");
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

std::unique_ptr<os::TemporaryFolder> ViewOptions::Show(const std::string& url) const {
  std::string browser = os::Variable("BROWSER");
  const bool has_screen =
      !os::Variable("DISPLAY").empty() || !os::Variable("WAYLAND_DISPLAY").empty();
  const bool remote = !os::Variable("SSH_CONNECTION").empty();
  if (browser.empty() && has_screen && !remote) browser = "xdg-open";
  if (!no_browser_ && !browser.empty()) {
    try {
      auto folder = std::make_unique<os::TemporaryFolder>();
      os::SpawnDetached({"/usr/bin/env", browser, WriteRedirectPage(url, *folder)},
                        os::TryToOpen("/dev/null"));
      return folder;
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
  auto [ours, theirs] = os::SocketPair();
  hold_.emplace(std::move(ours), "the link to the dashboard");
  const std::string path = trace_path.starts_with('-') ? "./" + trace_path : trace_path;
  os::SpawnDetached(
      {os::ExecutablePath(), "view", "--held", "--port", std::to_string(options_.port()), path},
      theirs);
  theirs.Close();
  for (char letter = 0; hold_->Read({&letter, 1}) > 0 && letter != '\n';) url_ += letter;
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
