#include "cli/output.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/inert.h"
#include "export/render.h"
#include "os/staged_file.h"
#include "os/terminal.h"
#include "store/trace.h"

namespace wg::cli {
namespace {

// Errs towards yes: no report is compressed or binary, or has these keys.
bool HoldsTrace(const std::string& path) {
  const std::string start = os::File::OpenForReading(path).FirstBytes(1 << 20);
  const auto has = [&](std::string_view part) { return start.find(part) != std::string::npos; };
  return store::Trace::Recognises(start) || start.starts_with("\x1f\x8b") || has({"\0", 1}) ||
         has("\"traceEvents\"") || has("\"ph\"");
}

}  // namespace

Output::Output(Arguments& arguments, bool offers_folded) {
  std::vector<std::string> formats{"text", "csv", "json", "typed-json"};
  if (offers_folded) formats.emplace_back("folded");
  arguments.Choice("--format", formats, format_, "The default is text");
  arguments.Text("-o,--output", "OUT", path_, "Write to this file, not to standard output");
}

void Output::RefuseToReplace(std::span<const std::string> inputs) const {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path_, ignored)) return;
  const auto is_output = [&](const std::string& input) {
    return std::filesystem::equivalent(input, path_, ignored);
  };
  if (std::ranges::any_of(inputs, is_output)) {
    throw Error("{} is an input, and -o would replace it.\n  Choose another name.", path_);
  }
  if (HoldsTrace(path_)) {
    throw Error("{} looks like a trace, and -o would replace it.\n  Choose another name.", path_);
  }
  // It takes no --force, so a file that was made read-only stays.
  if (!os::MayWrite(path_)) {
    throw Error("cannot write {}: {}.", path_, SystemMessage(errno));
  }
}

template <class Content>
void Output::Render(const Content& content) const {
  constexpr bool kIsTable = std::is_same_v<Content, analysis::Table>;
  const auto render = [&](size_t width, const exports::Sink& sink) {
    if (format_ == "csv") {
      exports::WriteCsv(content, sink);
    } else if (format_ == "json") {
      exports::WriteJson(content, sink);
    } else if (format_ == "typed-json") {
      if constexpr (kIsTable) {
        exports::WriteTypedJson(content, sink);
      } else {
        exports::WriteTypedJson(content, width, sink);
      }
    } else if (folded()) {
      if constexpr (kIsTable) exports::WriteFolded(content, sink);
    } else {
      exports::WriteText(content, width, sink);
    }
  };
  if (!path_.empty() && path_ != "-") {
    os::WriteWholeFile(path_, os::IfExists::kReplace, [&](os::File& file) {
      render(exports::kAnyWidth, [&](std::string_view bytes) { file.Write(bytes); });
    });
  } else {
    const auto check = [](bool succeeded) {
      if (!succeeded) throw Error("cannot write the output: {}.", SystemMessage(errno));
    };
    render(TextWidth(stdout), [&](std::string_view bytes) {
      check(std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size());
    });
    check(std::fflush(stdout) == 0);
  }
  for (const std::string& note : content.notes) Tell(note);
}

void Output::Write(const analysis::Table& table) const { Render(table); }
void Output::Write(const analysis::Report& report) const { Render(report); }

void Output::Write(const session::Answer& answer) const {
  std::visit([this](const auto& content) { Render(content); }, answer.content);
}

size_t TextWidth(std::FILE* stream) {
  constexpr long kWidest = 100'000;
  const char* columns = std::getenv("COLUMNS");
  const long wanted = columns != nullptr ? std::strtol(columns, nullptr, 10) : 0;
  if (wanted > 0) return std::min(wanted, kWidest);
  const auto terminal = os::TerminalOf(stream);
  if (!terminal) return exports::kAnyWidth;
  return terminal->columns > 0 ? terminal->columns : 80;
}

void Tell(std::string_view message) {
  std::fprintf(stderr, "warpglass: %s\n", InertLines(message).c_str());
}

}  // namespace wg::cli
