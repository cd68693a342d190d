#pragma once

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdio>
#include <optional>

namespace wg::os {

struct Terminal {
  int rows, columns;  // 0 if it does not say.
  pid_t foreground_group;
  bool edits_lines;  // If not, a program is drawing the screen itself.
};

// Nothing if the stream goes elsewhere.
inline std::optional<Terminal> TerminalOf(std::FILE* stream) {
  const int descriptor = fileno(stream);
  winsize size{};
  termios mode{};
  if (tcgetattr(descriptor, &mode) != 0) return std::nullopt;
  ioctl(descriptor, TIOCGWINSZ, &size);
  return Terminal{size.ws_row, size.ws_col, tcgetpgrp(descriptor), (mode.c_lflag & ICANON) != 0};
}

}  // namespace wg::os
