#include "support/counted.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "os/error.h"

namespace wg::test {
namespace {

std::vector<std::string> Fields(const std::string& line) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == ',' && !quoted) {
      fields.emplace_back();
    } else if (letter != '\r') {
      fields.back() += letter;
    }
  }
  return fields;
}

}  // namespace

CountRun::CountRun(const Command& options, const Command& command, const RunOptions& how)
    : outcome(Warpglass(Command{"counters", "-o", path} + options + Command{"--"} + command, how)) {
  if (!std::filesystem::exists(path)) throw Error("no trace was written: {}", outcome.err);
}

std::vector<double> Counted::Values(std::string_view part, std::string_view metric) const {
  std::vector<double> values;
  for (const auto& row : All<store::CounterRow>()) {
    const std::string_view name = row.kernel.empty() ? row.range.view : row.kernel.view;
    if (row.metric == metric && name.find(part) != std::string_view::npos) {
      values.push_back(row.value);
    }
  }
  return values;
}

std::string Cell(const std::string& trace, const std::string& view,
                 const std::map<std::string, std::string>& where, const std::string& column) {
  const Outcome report = Warpglass({"report", trace, "--view", view, "--format", "csv"});
  std::istringstream lines(report.out);
  std::string line;
  std::getline(lines, line);
  const std::vector<std::string> names = Fields(line);
  while (std::getline(lines, line)) {
    const std::vector<std::string> cells = Fields(line);
    const auto cell = [&](const std::string& name) {
      return cells.at(std::ranges::find(names, name) - names.begin());
    };
    if (std::ranges::all_of(where, [&](auto& one) { return cell(one.first) == one.second; })) {
      return cell(column);
    }
  }
  throw Error("no such row in:\n{}{}", report.out, report.err);
}

double Shown(const std::string& trace, const std::string& kernel, const std::string& metric) {
  return std::stod(Cell(trace, "counters", {{"kernel", kernel}, {"metric", metric}}, "value"));
}

}  // namespace wg::test
