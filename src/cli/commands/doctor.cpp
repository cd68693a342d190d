#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/inert.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "export/render.h"
#include "record/checkup.h"

namespace wg::cli {
namespace {

using enum record::Finding::State;

constexpr size_t kIndent = 18;

void PrintWrapped(const std::string& lead, const std::string& text) {
  const size_t width = TextWidth(stdout) == exports::kAnyWidth ? 100 : TextWidth(stdout);
  std::string line = fmt::format("{:<{}}", lead, kIndent - 1);
  std::istringstream words(InertLine(text));
  for (std::string word; words >> word; line += ' ' + word) {
    if (line.size() < kIndent || line.size() + 1 + word.size() <= width) continue;
    fmt::print("{}\n", std::exchange(line, std::string(kIndent - 1, ' ')));
  }
  fmt::print("{}\n", line);
}

}  // namespace

int Doctor(Words words) {
  Arguments arguments("doctor",
                      "Checks what this machine can record. Exits with 1 if something is broken, "
                      "or if nothing can be traced.");
  arguments.Parse(words);

  const std::vector<record::Finding> findings = record::CheckMachine();
  for (const record::Finding& finding : findings) {
    const char* state = finding.state == kOk ? "ok" : finding.state == kAbsent ? "no" : "BROKEN";
    PrintWrapped(fmt::format("{:<9} {}", finding.subject, state), finding.detail);
    if (!finding.cure.empty()) PrintWrapped("", finding.cure);
  }
  const auto works = [&](std::string_view subject) {
    return std::ranges::find(findings, subject, &record::Finding::subject)->state == kOk;
  };
  const bool cuda = works("probe") && works("driver") && works("cupti");
  const bool opencl = works("probe") && works("opencl");
  fmt::print("\nThis machine can trace {}.\n", cuda && opencl ? "CUDA and OpenCL"
                                               : cuda         ? "CUDA"
                                               : opencl       ? "OpenCL"
                                                              : "no GPU work");
  const bool broken = std::ranges::count(findings, kBroken, &record::Finding::state) > 0;
  return broken || !(cuda || opencl) ? 1 : 0;
}

}  // namespace wg::cli
