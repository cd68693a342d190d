#include "session/request.h"

#include "analysis/explain/explain.h"
#include "analysis/table/arrange.h"
#include "analysis/timeline/search.h"
#include "analysis/views/views.h"
#include "base/error.h"
#include "sql/text.h"

namespace wg::session {
namespace {

using analysis::Row;
using analysis::Table;
using store::kNull;

// A table that makes its rows is read this far past a page, to count them.
constexpr int64_t kMostCounted = 200'000;

std::function<bool(Row)> RowTest(const Table& table, const Request& request) {
  const auto column = std::ranges::find_if(
      table.columns(), [](const auto& one) { return one.name == "name" || one.name == "kernel"; });
  if (request.name && column == table.columns().end()) {
    throw UsageError("this view has no column of names.");
  }
  return [part = request.match, place = column - table.columns().begin(),
          is_named = request.name ? IsShownAs(*request.name) : nullptr](Row row) {
    if (is_named) {
      const auto* text = row[place].As<std::string_view>();
      if (text == nullptr || !is_named(*text)) return false;
    }
    return part.empty() || std::ranges::any_of(row, [&](const analysis::Value& value) {
             const auto* text = value.As<std::string_view>();
             return text != nullptr && analysis::timeline::ContainsInAnyCase(*text, part);
           });
  };
}

Table RowsWhere(Table table, std::function<bool(Row)> passes) {
  const auto source = std::make_shared<const Table>(std::move(table));
  Table passed(source->columns(), [source, passes = std::move(passes)](const auto& visit) {
    source->ForEachRow([&](Row row) { return !passes(row) || visit(row); });
  });
  passed.origin_ns = source->origin_ns;
  passed.notes = source->notes;
  return passed;
}

Answer CountedPage(const Table& table, int64_t rows, const Request& request) {
  Table page(table.columns());
  page.origin_ns = table.origin_ns;
  page.notes = table.notes;
  int64_t seen = 0;
  bool stopped = false;
  table.ForEachRow([&](Row row) {
    const int64_t place = seen++ - request.offset;
    if (place >= 0 && place < request.limit) page.Add(row);
    stopped = place >= request.limit && (rows != kNull || place - request.limit >= kMostCounted);
    return !stopped;
  });
  return {std::move(page), rows != kNull || stopped ? rows : seen};
}

}  // namespace

void Request::Check() const {
  if (subject == Subject::kView) return analysis::FindView(view).CheckApplies(filter);
  if (!sort.empty()) throw UsageError("the summary has several tables, so --sort needs a --view.");
  if (subject != Subject::kExplain) return;
  if (const auto useless = filter.kinds() & ~analysis::kExplainFilters; useless != 0) {
    throw UsageError("explain cannot be filtered by {}.", model::Describe(useless));
  }
  for (const std::string& what_if : what_ifs) analysis::ParseWhatIf(what_if);
}

std::function<bool(std::string_view)> IsShownAs(std::string shown) {
  const bool has_escape = shown.find("\\x") != std::string::npos;
  return [shown = std::move(shown), has_escape](std::string_view text) {
    return text == shown || (has_escape && sql::RepairUtf8(text) == shown);
  };
}

Answer SelectRows(Table table, int64_t rows, const Request& request) {
  const auto passed = std::make_shared<int64_t>(0);
  const bool sifts = request.name || !request.match.empty();
  if (sifts || (request.count_rows && rows == kNull)) {
    auto passes = RowTest(table, request);
    table = RowsWhere(std::move(table), [passed, passes = std::move(passes)](Row row) {
      return passes(row) && ++*passed > 0;
    });
    rows = kNull;
  }
  const int64_t end = model::Clamped(model::WideSum{request.offset} + request.limit);
  if (request.count_rows) {
    if (request.sort.empty()) return CountedPage(table, rows, request);
    table = Arrange(std::move(table), {request.sort, std::max<int64_t>(end, 1)});
    return CountedPage(table, rows != kNull ? rows : *passed, request);
  }
  table = Arrange(std::move(table), {request.sort, end});
  if (request.offset == 0) return {std::move(table)};
  return {RowsWhere(std::move(table), [skip = request.offset](Row) mutable { return --skip < 0; })};
}

}  // namespace wg::session
