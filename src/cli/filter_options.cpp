#include "cli/filter_options.h"

#include "base/error.h"
#include "base/values.h"
#include "model/filter_lists.h"

namespace wg::cli {
namespace {

auto NumbersParser(std::vector<int64_t>& numbers) {
  return [&numbers](const std::string& list) {
    for (size_t start = 0; start <= list.size();) {
      const size_t end = std::min(list.find(',', start), list.size());
      numbers.push_back(ParseCount(std::string_view(list).substr(start, end - start)));
      start = end + 1;
    }
  };
}

}  // namespace

void DeclareFilter(Arguments& arguments, model::Filter& filter, model::FilterKinds kinds) {
  arguments.Duration("--from", filter.from_ns, "Only from this time after the trace's start");
  arguments.Duration("--to", filter.to_ns, "Only up to this time after the trace's start");
  for (const model::FilterList& list : model::kFilterLists) {
    if ((kinds & list.kind) == 0) continue;
    const std::string name = std::string("--") + list.name;
    if (const auto* texts = std::get_if<model::FilterList::Texts>(&list.field)) {
      arguments.List(name, list.value_name, filter.**texts, list.help);
    } else {
      const auto numbers = std::get<model::FilterList::Numbers>(list.field);
      arguments.Custom(name, list.value_name, NumbersParser(filter.*numbers), list.help);
    }
  }
}

void CheckFilter(const model::Filter& filter) {
  if (filter.to_ns != store::kNull && filter.to_ns <= std::max<int64_t>(filter.from_ns, 0)) {
    throw UsageError("--to must be later than --from, which is 0 by default.");
  }
}

}  // namespace wg::cli
