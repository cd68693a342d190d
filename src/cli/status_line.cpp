#include "cli/status_line.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

namespace wg::cli {
namespace {

// In one write, so that the program's output cannot come between the parts.
void Send(const std::string& codes) { std::fwrite(codes.data(), 1, codes.size(), stderr); }

}  // namespace

void StatusLine::Show(std::string_view text) {
  const char* kind = std::getenv("TERM");
  winsize size{};
  termios mode{};
  // A program that has turned line editing off is drawing the screen itself.
  if (kind == nullptr || std::string_view(kind) == "dumb" ||
      tcgetpgrp(STDERR_FILENO) != job_group_ || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 ||
      size.ws_row < 4 || size.ws_col < 2 || tcgetattr(STDERR_FILENO, &mode) != 0 ||
      (mode.c_lflag & ICANON) == 0) {
    return Clear();
  }
  std::string codes;
  if (row_ != size.ws_row) {
    Clear();
    row_ = size.ws_row;
    codes = fmt::format("\033D\033M\0337\033[1;{}r\0338",
                        row_ - 1);  // Frees the row, then fences it off.
  }
  Send(codes +
       fmt::format("\0337\033[{};1H\033[0;2m{}\033[K\0338", row_, text.substr(0, size.ws_col - 1)));
}

void StatusLine::Clear() {
  if (row_ != 0) Send(fmt::format("\0337\033[r\033[{};1H\033[2K\0338", std::exchange(row_, 0)));
}

}  // namespace wg::cli
