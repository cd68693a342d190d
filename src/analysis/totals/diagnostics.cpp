#include "analysis/totals/diagnostics.h"

#include <fmt/core.h>

#include "analysis/table/units.h"

namespace wg::analysis {

std::string_view Diagnostic::Brief() const {
  const size_t stop = message.find(". ");
  const size_t end = stop == std::string::npos ? stop : stop + 1;
  return std::string_view(message).substr(0, std::min(end, message.find('\n')));
}

void Diagnostics::Add(const store::DiagnosticRow& row) {
  const int rank = row.severity == "error" ? 0 : row.severity == "warning" ? 1 : 2;
  std::tuple key(rank, std::string(row.code.view), std::string(row.message.view));
  if (merged_.size() >= most_ && !merged_.contains(key)) {
    const auto first = merged_.lower_bound({rank, get<1>(key), ""});
    if (first != merged_.end() && get<0>(first->first) == rank &&
        first->second.code == get<1>(key)) {
      key = first->first;
    }
  }
  const Diagnostic fresh{std::string(row.severity.view), get<1>(key), get<2>(key), kNull,
                         row.process};
  Diagnostic& merged = merged_.try_emplace(key, fresh).first->second;
  AddTo(merged.count, row.count);
  if (merged.process != row.process) merged.process = kNull;
  if (row.start_ns != kNull)
    merged.start_ns = std::min(OrElse(merged.start_ns, kNever), row.start_ns);
}

std::vector<Diagnostic> Diagnostics::List() const {
  std::vector<Diagnostic> list;
  list.reserve(merged_.size());
  for (const auto& [key, diagnostic] : merged_) list.push_back(diagnostic);
  return list;
}

std::vector<std::string> Diagnostics::Warnings() const {
  std::vector<std::string> lines;
  std::string_view last_code;
  for (const auto& [key, diagnostic] : merged_) {
    if (diagnostic.severity == "info" || (!lines.empty() && diagnostic.code == last_code)) continue;
    last_code = diagnostic.code;
    const std::string times = diagnostic.count > 1 ? ": " + FormatCount(diagnostic.count) : "";
    lines.push_back(fmt::format("{} ({}{}): {}", diagnostic.severity, diagnostic.code, times,
                                diagnostic.Brief()));
  }
  if (!lines.empty()) lines.back() += "\n  `warpglass report --view diagnostics` tells more.";
  return lines;
}

Diagnostics DiagnosticsOf(const Selection& selection) {
  Diagnostics diagnostics;
  const auto add = [&](const store::DiagnosticRow& row) { diagnostics.Add(row); };
  selection.Scan<store::DiagnosticRow>(store::kAllColumns, add);
  if (!selection.trace().complete()) add(selection.trace().Diagnostics().back());
  return diagnostics;
}

bool HasDiagnostic(const store::Trace& trace, std::string_view code) {
  return std::ranges::any_of(
      trace.Diagnostics(), [&](const store::DiagnosticRow& row) { return row.code.view == code; });
}

}  // namespace wg::analysis
