#include "cli/open_trace.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>

#include "base/text.h"
#include "os/terminal.h"

namespace wg::cli {
namespace {

using namespace std::chrono_literals;

// One line of a terminal, drawn only once the wait is noticeable and wiped at the end.
class ProgressLine {
 public:
  ~ProgressLine() {
    if (drawn_) std::fputs("\r\x1b[K", stderr);
  }

  void Show(const std::string& path, double fraction) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_) return;
    next_ = now + 100ms;
    drawn_ = true;
    std::string name(FileName(path).substr(0, kMaxNameBytes));
    for (char& letter : name) {
      if (letter < ' ' || letter > '~') letter = '?';
    }
    const std::string done = fraction < 0 ? "..." : fmt::format(": {:.0f}%", 100 * fraction);
    fmt::print(stderr, "\r\x1b[Kwarpglass: reading {}{}", name, done);
  }

 private:
  static constexpr size_t kMaxNameBytes = 50;  // A line that wraps cannot be redrawn.

  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + 300ms;
  bool drawn_ = false;
};

}  // namespace

session::Snapshot::Pointer OpenTraces(const std::vector<std::string>& paths,
                                      import::OpenOptions options) {
  options.outputs.emplace_back("/dev/stdout");
  ProgressLine line;
  import::Progress progress;
  if (os::TerminalOf(stderr)) progress = std::bind_front(&ProgressLine::Show, &line);
  return session::Snapshot::OfPaths(paths, session::CacheFolder::OfUser(), progress, options);
}

}  // namespace wg::cli
