#include "model/name_pattern.h"

#include <optional>

#include "base/wildcard.h"
#include "store/scan.h"

namespace wg::model {
namespace {

// Only for a text with a *: any other means the same either way.
std::optional<uint32_t> IdOfStarredText(const store::Trace& trace, std::string_view text) {
  if (text.find('*') == std::string_view::npos) return std::nullopt;
  for (uint32_t id = 0; id < trace.text_count(); ++id) {
    if (trace.text(id).view == text) return id;
  }
  return std::nullopt;
}

}  // namespace

NamePattern NamePattern::OfKernels(const store::Trace& trace, const std::string& given) {
  if (IdOfStarredText(trace, given)) return {Kind::kPart, given};
  return {Kind::kWildcards, "*" + given + "*"};
}

NamePattern NamePattern::OfRanges(const store::Trace& trace, const std::string& given) {
  using store::RangeRow;
  bool names_one = false;
  if (const auto id = IdOfStarredText(trace, given)) {
    store::Scan<RangeRow>(trace, store::Columns(&RangeRow::name),
                          [&](const RangeRow& row) { names_one |= row.name.id == *id; });
  }
  return {names_one ? Kind::kWhole : Kind::kWildcards, given};
}

bool NamePattern::Matches(std::string_view name) const {
  if (kind_ == Kind::kWildcards) return wildcard::Matches(text_, name);
  return kind_ == Kind::kWhole ? name == text_ : name.find(text_) != std::string_view::npos;
}

void NamePattern::Mark(const store::Trace& trace, std::vector<bool>& texts) const {
  texts.resize(trace.text_count());
  for (uint32_t id = 0; id < texts.size(); ++id) {
    if (Matches(trace.text(id).view)) texts[id] = true;
  }
}

}  // namespace wg::model
