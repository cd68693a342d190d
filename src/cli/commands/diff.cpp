#include "analysis/diff/diff.h"

#include <array>
#include <charconv>
#include <cmath>

#include "analysis/table/arrange.h"
#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/filter_options.h"
#include "cli/open_trace.h"
#include "cli/output.h"

namespace wg::cli {
namespace {

// "5" and "5%" both give 0.05.
double ParsePercent(std::string_view text) {
  const std::string_view number = text.substr(0, text.size() - text.ends_with('%'));
  double percent = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), percent);
  if (error != std::errc() || end != number.end() || !std::isfinite(percent) || percent < 0) {
    throw UsageError("'{}' is not a percentage of 0 or more. Write it like 5 or 2.5.", text);
  }
  return percent / 100;
}

}  // namespace

int Diff(Words words) {
  std::array<std::string, 2> files;
  analysis::DiffOptions options;
  model::Filter filter;
  int64_t limit = model::kNever;
  Arguments arguments("diff", "Compare two traces by kernel, copy, API call and range.");
  arguments.Text("BEFORE", "", files[0], "A trace from any supported tool, or a folder of them");
  arguments.Required();
  arguments.Text("AFTER", "", files[1], "Likewise");
  arguments.Required();
  arguments.Custom(
      "--fail-above", "PERCENT",
      [&](const std::string& value) { options.fail_above = ParsePercent(value); },
      "Exit with 1 if GPU time, or a launch of a kernel with 1% of it, rose by more");
  arguments.Custom(
      "--noise", "PERCENT",
      [&](const std::string& value) { options.run_noise = ParsePercent(value); },
      "How much runs of the same code differ (standard deviation); else estimated");
  Output output(arguments);
  arguments.Count("--limit", limit, "Show the first N rows of each table");
  DeclareFilter(arguments, filter);
  arguments.Parse(words);
  CheckFilter(filter);
  output.RefuseToReplace(files);

  const store::Trace before = OpenTraces({files[0]}, {.outputs = {output.path()}});
  const store::Trace after = OpenTraces({files[1]}, {.outputs = {output.path()}});
  analysis::Diff diff = analysis::Compare({before, filter}, {after, filter}, options);
  output.Write(analysis::Limit(std::move(diff.report), limit));
  if (diff.failed) Tell(diff.verdict);
  return diff.failed ? 1 : 0;
}

}  // namespace wg::cli
