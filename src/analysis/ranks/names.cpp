#include "analysis/ranks/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "analysis/explain/words.h"
#include "analysis/table/units.h"
#include "store/scan.h"

namespace wg::analysis {

std::string NumberList(std::vector<int64_t> numbers) {
  constexpr int kMostRuns = 8;
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  std::string text;
  size_t first = 0;
  for (int runs = 0; first < numbers.size() && runs < kMostRuns; ++runs) {
    size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] - 1 == numbers[last]) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", numbers[first]);
    if (last > first) text += fmt::format("{}{}", last > first + 1 ? "-" : ", ", numbers[last]);
    first = last + 1;
  }
  if (first < numbers.size())
    text +=
        fmt::format(" and {} more", FormatCount(std::ssize(numbers) - static_cast<int64_t>(first)));
  return text;
}

std::string Capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

RankNames::RankNames(const store::Trace& trace) {
  for (const auto& row : store::ReadAll<store::ProcessRow>(trace)) {
    processes_[row.process] = row;
    has_many_hosts_ |= !(row.host == processes_.begin()->second.host);
  }
}

int64_t RankNames::RankOf(int64_t process) const {
  const auto found = processes_.find(process);
  return found != processes_.end() ? found->second.rank : kNull;
}

std::string_view RankNames::HostOf(int64_t process) const {
  const auto found = processes_.find(process);
  return found != processes_.end() ? found->second.host.view : "";
}

std::string RankNames::Of(const std::vector<int64_t>& processes) const {
  const auto numbers_in = [&](int64_t store::ProcessRow::* column) {
    std::vector<int64_t> numbers;
    for (const int64_t process : processes) {
      const auto found = processes_.find(process);
      if (found == processes_.end() || found->second.*column == kNull)
        return std::vector<int64_t>();
      numbers.push_back(found->second.*column);
    }
    return numbers;
  };
  const bool many =
      std::ranges::any_of(processes, [&](int64_t each) { return each != processes[0]; });
  if (auto ranks = numbers_in(&store::ProcessRow::rank); !ranks.empty())
    return (many ? "ranks " : "rank ") + NumberList(std::move(ranks));
  if (auto pids = numbers_in(&store::ProcessRow::pid); !pids.empty())
    return (many ? "pids " : "pid ") + NumberList(std::move(pids));
  return (many ? "processes " : "process ") + NumberList(processes);
}

std::string OperationName(const store::Trace& trace, const collectives::Call& call) {
  const std::string_view name = NameOf(call.operation);
  return name.empty() ? explain::BriefName(trace.text(call.kernel).view) : std::string(name);
}

std::string OperationWithSize(const store::Trace& trace, const collectives::Call& call) {
  return OperationName(trace, call) + (call.bytes != kNull ? " of " + FormatBytes(call.bytes) : "");
}

std::string MissingRanksInWords(const std::vector<int64_t>& missing) {
  if (missing.empty()) return "";
  const bool many = missing.size() > 1;
  return fmt::format("rank{} {} {} missing: the trace has no file of {}.", many ? "s" : "",
                     NumberList(missing), many ? "are" : "is", many ? "theirs" : "it");
}

}  // namespace wg::analysis
