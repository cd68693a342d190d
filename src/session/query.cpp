// What a snapshot answers.
#include "analysis/explain/explain.h"
#include "analysis/summary/summary.h"
#include "analysis/table/arrange.h"
#include "analysis/views/views.h"
#include "base/error.h"
#include "session/serialised.h"
#include "session/snapshot.h"

namespace wg::session {
namespace {

// The same for all requests that need the same work. Reports name their files.
std::string KeyOf(const Request& request, const Snapshot& snapshot) {
  const model::Filter& filter = request.filter;
  std::string key = Serialised(
      request.subject, request.view, snapshot.trace().name(), filter.from_ns, filter.to_ns,
      filter.processes, filter.pids, filter.ranks, filter.devices, filter.streams, filter.kernels,
      filter.ranges, filter.in_range, filter.in_no_range, request.what_ifs);
  if (!request.before) return key;
  return key + Serialised(request.before->fingerprint(), request.before->trace().name(),
                          request.diff.fail_above, request.diff.run_noise, request.diff.whole_run);
}

Answer SectionOf(analysis::Report report, const std::string& key, int64_t origin_ns) {
  const auto section = std::ranges::find(report.sections, key, &analysis::Section::key);
  if (section == report.sections.end()) throw UsageError("the report has no section '{}'.", key);
  section->table.origin_ns = origin_ns;
  section->table.notes.clear();  // The report has them.
  const int64_t rows = std::ssize(section->table);
  return {std::move(section->table), rows};
}

}  // namespace

Answer Snapshot::Compute(const Request& request) const {
  const model::Selection selection = Select(trace_, request.filter);
  if (request.subject == Subject::kSummary) return {analysis::Summary(selection)};
  if (request.subject == Subject::kExplain) {
    std::vector<analysis::WhatIf> what_ifs;
    std::ranges::transform(request.what_ifs, std::back_inserter(what_ifs), analysis::ParseWhatIf);
    return {analysis::Explain(selection, what_ifs)};
  }
  if (request.subject == Subject::kDiff) {
    analysis::Diff diff =
        analysis::Compare(Select(request.before->trace(), request.filter), selection, request.diff);
    return {.content = std::move(diff.report), .failure = diff.failed ? diff.verdict : ""};
  }
  analysis::Table table = analysis::FindView(request.view).Of(selection);
  int64_t rows = table.size() > 0 ? static_cast<int64_t>(table.size()) : store::kNull;
  if (request.view == "launches" && selection.kinds() == 0) {
    rows = static_cast<int64_t>(trace_.RowCount(store::TableId::kernels));
  }
  return {std::move(table), rows};
}

Answer Snapshot::Query(const Request& request) const {
  request.Check();
  Request work = request;
  // Leaving other kernels out early saves making their rows.
  const std::string name = request.name.value_or("");
  if (work.view == "launches" && work.filter.kernels.empty() && !name.empty() &&
      name.find('\\') == std::string::npos) {
    work.filter.kernels = {name};
  }
  Answer answer = results_.Get(KeyOf(work, *this), /*hold_rows=*/request.limit == model::kNever,
                               [&] { return Compute(work); });
  if (!request.section.empty()) {
    answer = SectionOf(std::get<analysis::Report>(std::move(answer.content)), request.section,
                       model::Selection(trace_).origin_ns());
  }
  if (auto* report = std::get_if<analysis::Report>(&answer.content)) {
    *report = analysis::Limit(std::move(*report), request.limit);
  } else {
    auto& table = std::get<analysis::Table>(answer.content);
    answer = SelectRows(std::move(table), answer.total_rows, request);
  }
  answer.sources = {shared_from_this(), request.before};
  return answer;
}

}  // namespace wg::session
