#include "record/inspect/charge.h"

#include <algorithm>
#include <cmath>

namespace wg::record {

using symbols::Instruction;

Charger::Charger(const symbols::Listing& listing, std::span<const Activity> activity)
    : listing_(listing), activity_(activity), dependencies_(listing) {
  uint64_t passes = 0, others = 0;
  for (uint32_t i = 0; i < activity.size(); ++i) {
    if (activity[i].wavefronts > 0) queue_fillers_.push_back(i);
    passes += activity[i].wavefronts;
    if (listing[i].category == "special function" || listing[i].category == "warp" || IsFar(i)) {
      others += std::max(activity[i].executions, activity[i].sectors);
    }
  }
  if (passes <= others) queue_fillers_.clear();
}

uint64_t Charger::Executions(uint32_t index) const {
  return activity_.empty() ? 1 : activity_[index].executions;
}

// Whether it goes through the L1 cache, which is what the long scoreboard waits for.
bool Charger::IsFar(uint32_t index) const {
  const std::string_view memory = listing_[index].memory;
  if (listing_[index].opcode.empty()) return !activity_.empty() && activity_[index].sectors > 0;
  return !memory.empty() && memory != "shared" && memory != "constant";
}

std::vector<uint32_t> Charger::Suspects(uint32_t waiter, std::string_view reason) const {
  const auto nearest = [&](std::string_view opcode) {
    return dependencies_.Before(waiter, [&](const Instruction& it) { return it.opcode == opcode; });
  };
  if (reason == "barrier") return nearest("BAR");
  if (reason == "membar") return nearest("MEMBAR");
  if (reason == "drain") {
    // Without a disassembly: it goes to memory, and gives no result.
    const auto writes = [&](const Instruction& it) {
      return IsFar(&it - listing_.data()) &&
             (it.opcode.empty() ? it.writes == 0 : it.category != "load");
    };
    return dependencies_.Before(waiter, writes, true);
  }
  // An index or a constant is fetched through the queue that shared memory's traffic fills.
  const std::string_view category = listing_[waiter].category;
  if (reason == "mio_throttle" && (category == "move" || category == "constant")) {
    return queue_fillers_;
  }
  const bool is_long = reason == "long_scoreboard";
  if (!is_long && reason != "short_scoreboard") return {};

  const auto awaited = dependencies_.AwaitedBy(waiter);
  for (std::vector<uint32_t> suspects : {awaited.results, awaited.operands}) {
    std::erase_if(suspects,
                  [&](uint32_t it) { return IsFar(it) != is_long || Executions(it) == 0; });
    if (!suspects.empty()) return suspects;
  }
  return awaited.results.empty() ? awaited.operands : awaited.results;
}

std::vector<Charge> Charger::Split(uint32_t waiter, std::string_view reason,
                                   uint64_t samples) const {
  const std::vector<uint32_t> suspects = Suspects(waiter, reason);
  const auto work = [&](uint32_t it) {
    if (activity_.empty()) return 1.0;
    const auto [executions, sectors, wavefronts] = activity_[it];
    return static_cast<double>(std::max({executions, sectors, wavefronts}));
  };
  double total = 0;
  for (const uint32_t suspect : suspects) total += work(suspect);
  if (total == 0) return {{std::nullopt, samples}};

  std::vector<Charge> charges;
  double sum = 0;
  uint64_t given = 0;
  for (const uint32_t suspect : suspects) {
    sum += work(suspect);
    const auto due =
        static_cast<uint64_t>(std::llround(sum / total * static_cast<double>(samples)));
    if (due > given) charges.push_back({suspect, due - given});
    given = due;
  }
  return charges;
}

std::optional<uint32_t> Charger::AddressLoad(uint32_t load) const {
  const std::vector<uint32_t> loads = dependencies_.AddressLoads(load);
  if (loads.empty()) return std::nullopt;
  // Without counts, one that comes later is in the same loop.
  return std::ranges::max(loads, {}, [&](uint32_t it) { return std::pair(Executions(it), it); });
}

}  // namespace wg::record
