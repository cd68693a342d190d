#include "support/counted.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/error.h"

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

std::vector<Cells> ViewRows(const std::string& trace, const std::string& view) {
  const Outcome report = Warpglass({"report", trace, "--view", view, "--format", "csv"});
  if (report.status != 0) throw Error("{}", report.err);
  std::istringstream lines(report.out);
  std::string line;
  std::getline(lines, line);
  const std::vector<std::string> names = Fields(line);
  std::vector<Cells> rows;
  while (std::getline(lines, line)) {
    const std::vector<std::string> fields = Fields(line);
    Cells& row = rows.emplace_back();
    for (size_t i = 0; i < fields.size(); ++i) row[names.at(i)] = fields[i];
  }
  return rows;
}

std::string Cell(const std::string& trace, const std::string& view, const Cells& where,
                 const std::string& column) {
  for (const Cells& row : ViewRows(trace, view)) {
    if (std::ranges::includes(row, where)) return row.at(column);
  }
  throw Error("no such row in:\n{}", Warpglass({"report", trace, "--view", view}).out);
}

double Shown(const std::string& trace, const std::string& kernel, const std::string& metric) {
  return std::stod(Cell(trace, "counters", {{"kernel", kernel}, {"metric", metric}}, "value"));
}

}  // namespace wg::test
