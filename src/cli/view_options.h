#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cli/arguments.h"
#include "os/file.h"

namespace wg::cli {

// --port and --no-browser.
class ViewOptions {
 public:
  explicit ViewOptions(Arguments& arguments);

  bool given() const { return port_ != 0 || no_browser_; }
  uint16_t port() const { return port_; }
  // Opens a browser where there is one, and otherwise says how to reach the URL. The browser
  // needs the result to be kept while it starts.
  std::unique_ptr<os::TemporaryFolder> Show(const std::string& url) const;

 private:
  uint16_t port_ = 0;
  bool no_browser_ = false;
};

// `trace --view`. The dashboard is a process of its own, so that nothing that befalls it can touch
// the job or its exit status. It ends with this process.
class LiveView {
 public:
  explicit LiveView(Arguments& arguments);

  // Throws a UsageError.
  void Check() const;
  // Before the job starts. Throws an Error.
  void Start(const std::string& trace_path);
  // While it runs. Ctrl-C is meant for the job alone, but SIGTERM and SIGHUP for us too.
  void OnSignal(int signal);
  // After it: keeps the dashboard up until a signal comes.
  void Finish() const;

 private:
  bool wanted_ = false;
  bool told_to_end_ = false;
  ViewOptions options_;
  std::optional<os::File> hold_;
  std::string url_;
  std::unique_ptr<os::TemporaryFolder> redirect_;
};

}  // namespace wg::cli
