#include "probe/measured_range.h"

#include <algorithm>
#include <map>

#include "probe/guard.h"
#include "probe/session.h"
#include "wire/launch_choice.h"

namespace wg::probe {
namespace {

struct State {
  std::vector<wire::LaunchChoice> choices;
  std::map<std::string, uint64_t> counts;
  std::optional<MeasuredRange> current;
  bool dropped = false;
};

// Under LockInheritedTables.
State& TheState() {
  static auto* state = new State;
  return *state;
}

// False if the range is wanted and has to be passed over.
bool Consider(const wire::EnginePlan& settings, RangeKey key, std::string_view name) {
  const auto lock = LockInheritedTables();
  State& state = TheState();
  if (state.choices.empty()) state.choices = wire::ParseLaunchChoices(settings.choices.data());
  uint64_t launch = 0;
  const bool wanted = std::ranges::any_of(state.choices, [&](const wire::LaunchChoice& choice) {
    if (!choice.NamesRange(name)) return false;
    if (launch == 0) launch = ++state.counts[std::string(name)];
    return choice.Takes(launch);
  });
  if (!wanted) return true;
  if (state.current) return false;
  state.current = {key, std::string(name), launch};
  state.dropped = false;
  return true;
}

}  // namespace

void OnRangeOpened(Session& session, RangeKey key, std::string_view name) noexcept {
  Guarded([&] {
    if (Consider(session.settings().plan, key, name)) return;
    session.Notify(wire::Severity::kWarning, "ranges_overlap",
                   "These ranges began while another was being measured, and have no counters of "
                   "their own. Choose them alone with --ranges.");
  });
}

void OnRangeClosed(RangeKey key) noexcept {
  auto lock = LockInheritedTables();
  std::optional<MeasuredRange>& current = TheState().current;
  if (!current || current->key != key) return;
  current.reset();
  lock.unlock();
  if (const auto end = on_measured_range_end.load()) end();
}

std::optional<MeasuredRange> CurrentMeasuredRange() {
  const auto lock = LockInheritedTables();
  return TheState().dropped ? std::nullopt : TheState().current;
}

void DropMeasuredRange() {
  const auto lock = LockInheritedTables();
  TheState().dropped = true;
}

}  // namespace wg::probe
