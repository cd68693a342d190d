#include "symbols/cubin/dependencies.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <deque>
#include <set>
#include <unordered_set>

namespace wg::symbols {
namespace {

constexpr int kMostSteps = 4096;
constexpr int kMostStepsForAddress = 1024;
constexpr int kScoreboards = 6;
constexpr size_t kNotFound = std::string_view::npos;

// The numbers of the general registers in `text`: R4, but not UR4 or RZ.
std::vector<int> RegistersIn(std::string_view text) {
  std::vector<int> registers;
  for (size_t at = 0; (at = text.find('R', at)) != kNotFound; ++at) {
    uint8_t number = 0;
    const bool begins_word = at == 0 || std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0;
    const char* end = text.data() + text.size();
    if (begins_word && std::from_chars(text.data() + at + 1, end, number).ec == std::errc()) {
      registers.push_back(number);
    }
  }
  return registers;
}

struct Operands {
  int result = 0;
  int results = 0;  // How many registers it writes, from that one on.
  std::vector<int> sources;
};

Operands OperandsOf(const Instruction& instruction) {
  std::string_view text = instruction.text;
  if (text.starts_with('@')) text.remove_prefix(text.find(' ') + 1);
  const std::string_view mnemonic = text.substr(0, text.find(' '));
  text.remove_prefix(mnemonic.size());
  // A result that is a predicate comes first.
  while (text.starts_with(" P") && text.find(',') != kNotFound) {
    text.remove_prefix(text.find(',') + 1);
  }
  Operands operands{.sources = RegistersIn(text)};
  const auto has = [&](std::string_view part) { return mnemonic.find(part) != kNotFound; };
  if (!text.starts_with(" R") || text.starts_with(" RZ") || operands.sources.empty() ||
      has("SETP") || has("FCHK") || instruction.category == "control") {
    return operands;
  }
  operands.result = operands.sources.front();
  operands.sources.erase(operands.sources.begin());
  operands.results = has(".128") ? 4 : has(".64") || has(".WIDE") ? 2 : 1;
  return operands;
}

// DEPBAR names a scoreboard as an operand, and waits only until few enough hold it.
uint8_t PartlyAwaited(const Instruction& instruction) {
  const size_t at = instruction.opcode == "DEPBAR" ? instruction.text.find(" SB") : kNotFound;
  const int number = at != kNotFound ? instruction.text[at + 3] - '0' : -1;
  return number >= 0 && number < kScoreboards ? 1U << number : 0;
}

void Distinct(std::vector<uint32_t>& indices) {
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
}

}  // namespace

Dependencies::Dependencies(const Listing& listing)
    : listing_(listing), branches_to_(listing.size()) {
  for (uint32_t from = 0; from < listing.size(); ++from) {
    for (const uint32_t target : listing[from].targets) branches_to_[target].push_back(from);
  }
}

void Dependencies::WalkBack(uint32_t from, int& budget,
                            const std::function<bool(uint32_t)>& visit) const {
  std::unordered_set<uint32_t> seen;
  std::deque queue{from};
  const auto reach = [&](uint32_t index) {
    if (seen.insert(index).second && --budget >= 0 && visit(index)) queue.push_back(index);
  };
  for (; !queue.empty(); queue.pop_front()) {
    const uint32_t at = queue.front();
    if (at > 0 && listing_[at - 1].falls_through) reach(at - 1);
    for (const uint32_t branch : branches_to_[at]) reach(branch);
  }
}

Dependencies::Awaited Dependencies::AwaitedBy(uint32_t waiter) const {
  Awaited awaited;
  const unsigned waits = listing_[waiter].waits | PartlyAwaited(listing_[waiter]);
  for (int number = 0; number < kScoreboards; ++number) {
    const unsigned scoreboard = 1U << number;
    if ((waits & scoreboard) == 0) continue;
    int budget = kMostSteps;
    WalkBack(waiter, budget, [&](uint32_t index) {
      const Instruction& earlier = listing_[index];
      if ((earlier.writes & scoreboard) != 0) awaited.results.push_back(index);
      if ((earlier.reads & scoreboard) != 0) awaited.operands.push_back(index);
      return (earlier.waits & scoreboard) == 0;
    });
  }
  // Asynchronous copies take no scoreboard: the LDGDEPBAR that closes their group does.
  for (const uint32_t index : std::vector(awaited.results)) {
    if (listing_[index].opcode != "LDGDEPBAR") continue;
    int budget = kMostSteps;
    WalkBack(index, budget, [&](uint32_t earlier) {
      if (listing_[earlier].opcode == "LDGSTS") awaited.results.push_back(earlier);
      return listing_[earlier].opcode != "LDGDEPBAR";
    });
  }
  Distinct(awaited.results);
  Distinct(awaited.operands);
  return awaited;
}

std::vector<uint32_t> Dependencies::Before(uint32_t from,
                                           const std::function<bool(const Instruction&)>& wanted,
                                           bool all) const {
  std::vector<uint32_t> found;
  int budget = kMostSteps;
  WalkBack(from, budget, [&](uint32_t index) {
    if (!wanted(listing_[index])) return true;
    found.push_back(index);
    return all;
  });
  Distinct(found);
  return found;
}

std::vector<uint32_t> Dependencies::AddressLoads(uint32_t load) const {
  std::vector<uint32_t> loads;
  std::set<std::pair<uint32_t, int>> asked;  // Where a register is read.
  std::deque<std::pair<uint32_t, int>> queue;
  const auto ask = [&](uint32_t reader, const std::vector<int>& registers) {
    for (const int number : registers) {
      if (asked.emplace(reader, number).second) queue.emplace_back(reader, number);
    }
  };
  const std::string_view text = listing_[load].text;
  if (const size_t open = text.rfind('['); open != kNotFound) {
    ask(load, RegistersIn(text.substr(open, text.find(']', open) - open)));
  }
  for (int budget = kMostStepsForAddress; !queue.empty() && budget > 0; queue.pop_front()) {
    const int number = queue.front().second;
    WalkBack(queue.front().first, budget, [&](uint32_t index) {
      const Instruction& earlier = listing_[index];
      const Operands operands = OperandsOf(earlier);
      if (number < operands.result || number >= operands.result + operands.results) return true;
      if (earlier.memory.empty()) ask(index, operands.sources);
      if (earlier.memory == "global" || earlier.memory == "generic") loads.push_back(index);
      return earlier.text.starts_with('@');
    });
  }
  Distinct(loads);
  return loads;
}

}  // namespace wg::symbols
