#include "session/request.h"

#include <unordered_map>

#include "analysis/explain/explain.h"
#include "analysis/table/arrange.h"
#include "analysis/views/views.h"
#include "base/error.h"
#include "session/text_match.h"
#include "sql/text.h"

namespace wg::session {
namespace {

using analysis::Row;
using analysis::Table;
using store::kNull;

// A table that makes its rows is read this far past a page, to count them.
constexpr int64_t kMostCounted = 200'000;

// Rows repeat their texts, and a kernel's name may be thousands of bytes long.
class RememberedMatch {
 public:
  explicit RememberedMatch(std::string_view typed) : match_(typed) {}

  bool In(Row row) {
    return match_.empty() || std::ranges::any_of(row, [&](const analysis::Value& value) {
             const auto* text = value.As<std::string_view>();
             return text != nullptr && In(*text);
           });
  }

 private:
  bool In(std::string_view text) {
    constexpr size_t kMostKnown = 4096;
    if (known_.size() > kMostKnown) known_.clear();
    const auto [known, is_new] = known_.try_emplace(std::string(text));
    if (is_new) known->second = match_.In(text);
    return known->second;
  }

  TextMatch match_;
  std::unordered_map<std::string, bool> known_;
};

std::function<bool(Row)> RowTest(const Table& table, const Request& request) {
  std::vector<size_t> of_names;  // A row's name is in the first that it fills.
  for (const char* name : {"name", "kernel", "range"}) {
    if (const auto place = table.PlaceOf(name)) of_names.push_back(*place);
  }
  if (request.name && of_names.empty()) throw UsageError("this view has no column of names.");
  return [match = RememberedMatch(request.match), of_names,
          is_named = request.name ? IsShownAs(*request.name) : nullptr](Row row) mutable {
    if (is_named) {
      const auto place = std::ranges::find_if(of_names, [&](size_t i) { return !row[i].null(); });
      const auto* text = place != of_names.end() ? row[*place].As<std::string_view>() : nullptr;
      if (text == nullptr || !is_named(*text)) return false;
    }
    return match.In(row);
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
  if (!sort.empty() && section.empty())
    throw UsageError("the summary has several tables, so --sort needs a --view.");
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

model::Selection Select(const store::Trace& trace, model::Filter filter) {
  const auto restore = [&](std::string& name) {
    if (name.find("\\x") == std::string::npos) return;
    const auto is_shown = IsShownAs(name);
    for (uint32_t id = 0; id < trace.text_count(); ++id) {
      if (is_shown(trace.text(id).view)) return void(name = trace.text(id).view);
    }
  };
  std::ranges::for_each(filter.ranges, restore);
  restore(filter.in_range);
  return {trace, filter};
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
