// --format and -o, for the commands that print tables.
#pragma once

#include <cstddef>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

#include "cli/arguments.h"
#include "session/request.h"

namespace wg::cli {

class Output {
 public:
  // Declares both options.
  explicit Output(Arguments& arguments, bool offers_folded = false);

  bool folded() const { return format_ == "folded"; }
  const std::string& path() const { return path_; }

  // Throws if -o names one of `inputs` or any other trace. Call it before the work.
  void RefuseToReplace(std::span<const std::string> inputs) const;

  // Notes go to standard error. Throws if the output cannot be written in full, and an older
  // file then stays as it was.
  void Write(const analysis::Table& table) const;
  void Write(const analysis::Report& report) const;
  void Write(const session::Answer& answer) const;

 private:
  template <class Content>
  void Render(const Content& content) const;

  std::string format_ = "text";
  std::string path_;
};

// $COLUMNS, else the width of the terminal behind `stream`, else exports::kAnyWidth.
size_t TextWidth(std::FILE* stream);

// "warpglass: MESSAGE" on standard error, inert whatever names it quotes.
void Tell(std::string_view message);

}  // namespace wg::cli
