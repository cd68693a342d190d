#include "import/chrome/merged_ranks.h"

#include <set>
#include <tuple>

#include "import/words.h"

namespace wg::import::chrome {
namespace {

int64_t NumberAfter(std::string_view mark, std::string_view prefix) {
  const size_t at = prefix.find(mark);
  return at == std::string_view::npos ? store::kNull : NumberIn(prefix.substr(at));
}

}  // namespace

std::string_view RankPrefixOf(std::string_view label) {
  constexpr std::string_view kDigits = "0123456789";
  const size_t digit = label.find_first_of(kDigits);
  if (label.starts_with('[')) {
    const size_t close = label.find(']');
    return close != std::string_view::npos && digit < close ? label.substr(0, close + 1) : "";
  }
  constexpr size_t kLongestLead = std::string_view("rank: ").size();
  if (!StartsWithWord(label, "rank") || digit > kLongestLead) return {};
  const size_t end = label.find_first_not_of(kDigits, digit);
  return end == std::string_view::npos ? "" : label.substr(0, end);
}

void MergedRanks::Enter(int64_t pid) {
  const std::string_view prefix = RankPrefixOf(labels_.LabelOf(pid));
  assembler_.EnterPart(prefix.empty() ? store::kNull
                                      : parts_.try_emplace(prefix, parts_.size()).first->second);
}

// The prefix's first number is the rank, unless pipeline stages or replicas repeat it.
void MergedRanks::Finish() {
  std::set<int64_t> numbers;
  std::map<std::tuple<int64_t, int64_t, int64_t, std::string_view>, int64_t> in_order;
  for (const auto& [prefix, part] : parts_) {
    numbers.insert(NumberIn(prefix));
    in_order[{NumberAfter("PP", prefix), NumberAfter("DP", prefix), NumberIn(prefix), prefix}] =
        part;
  }
  int64_t place = 0;
  for (const auto& [key, part] : in_order) {
    assembler_.roster().ranks_of_parts[part] =
        numbers.size() == parts_.size() ? std::get<2>(key) : place++;
  }
}

}  // namespace wg::import::chrome
