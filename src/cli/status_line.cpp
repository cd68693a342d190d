#include "cli/status_line.h"

#include <fmt/core.h>

#include <cstdio>
#include <string>
#include <utility>

#include "os/terminal.h"
#include "os/variable.h"

namespace wg::cli {
namespace {

// In one write, so that the program's output cannot come between the parts.
void Send(const std::string& codes) { std::fwrite(codes.data(), 1, codes.size(), stderr); }

}  // namespace

void StatusLine::Show(std::string_view text) {
  const std::string kind = os::Variable("TERM");
  const auto terminal = os::TerminalOf(stderr);
  if (kind.empty() || kind == "dumb" || !terminal || terminal->foreground_group != job_group_ ||
      terminal->rows < 4 || terminal->columns < 2 || !terminal->edits_lines) {
    return Clear();
  }
  std::string codes;
  if (row_ != terminal->rows) {
    Clear();
    row_ = terminal->rows;
    codes = fmt::format("\033D\033M\0337\033[1;{}r\0338",
                        row_ - 1);  // Frees the row, then fences it off.
  }
  Send(codes + fmt::format("\0337\033[{};1H\033[0;2m{}\033[K\0338", row_,
                           text.substr(0, terminal->columns - 1)));
}

void StatusLine::Clear() {
  if (row_ != 0) Send(fmt::format("\0337\033[r\033[{};1H\033[2K\0338", std::exchange(row_, 0)));
}

}  // namespace wg::cli
