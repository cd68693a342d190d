#include "analysis/views/views.h"

#include <algorithm>

#include "analysis/totals/diagnostics.h"
#include "analysis/totals/ranks.h"
#include "analysis/totals/window_words.h"
#include "base/error.h"

namespace wg::analysis {
namespace {

constexpr FilterKinds kOnHost = kByTime | kByProcess | kByRange;
constexpr FilterKinds kOnDevice = kByTime | kByProcess | kByDevice;
// An operator's FLOPs are those of a whole call, so its kernels cannot be taken singly.
constexpr FilterKinds kOfCalls = kByAnything & ~kByKernel;
constexpr FilterKinds kOfCode = kByProcess | kByKernel;

#define WG_VIEW_ENTRY(name, make, filters, rows) {name, make, filters, rows},
constexpr View kViews[] = {WG_VIEWS(WG_VIEW_ENTRY)};
#undef WG_VIEW_ENTRY

}  // namespace

void View::CheckApplies(const Filter& filter) const {
  if (const FilterKinds useless = filter.kinds() & ~filters; useless != 0) {
    throw UsageError("the {} view cannot be filtered by {}.\n  It can by {}.", name,
                     Describe(useless), Describe(filters));
  }
}

Table View::Of(const Selection& selection) const {
  Table table = Ranks(selection.trace()).AddTo(make(selection));
  table.origin_ns = selection.origin_ns();
  if (selection.kinds() != 0) {
    bool empty = true;
    table.ForEachRow([&](Row) { return empty = false; });
    if (empty) table.notes.emplace_back("nothing passes the filter.");
  }
  if (make != DiagnosticsView) {
    std::ranges::copy(ObservedNotes(selection.trace()), std::back_inserter(table.notes));
    std::ranges::copy(DiagnosticsOf(selection).Warnings(), std::back_inserter(table.notes));
  }
  return table;
}

std::span<const View> Views() { return kViews; }

const View& FindView(std::string_view name) {
  std::string known;
  for (const View& view : kViews) {
    if (view.name == name) return view;
    known.append(known.empty() ? "" : ", ").append(view.name);
  }
  throw UsageError("there is no view '{}'.\n  Besides the summary there are {}.", name, known);
}

}  // namespace wg::analysis
