#include "model/ranges/backward_callers.h"

#include <map>
#include <set>

#include "store/scan.h"

namespace wg::model {

BackwardCallers::BackwardCallers(const Selection& selection) {
  const Origins origins(selection.trace());
  std::map<int64_t, std::set<int64_t>> callers;  // By process.
  for (const auto& [key, origin] : origins.all()) {
    if (origin.time_ns == kNull) callers[origin.process].insert(origin.thread);
  }
  if (callers.empty()) return;

  std::vector<Key<2>> named;
  std::set<int64_t> settled;  // Processes for which the names tell all.
  for (const auto& row : store::ReadAll<store::ThreadRow>(selection.trace())) {
    if (!row.name.view.starts_with("pt_autograd") || !callers.contains(row.process)) continue;
    named.push_back({row.process, row.thread});
    if (callers[row.process].size() == 1) settled.insert(row.process);
  }
  if (settled.size() < callers.size()) ReadLaunches(selection, origins);
  for (const Key<2>& thread : named) {
    threads_.try_emplace(thread, std::vector<Stretch>{{kNever, *callers[thread[0]].begin()}});
  }
}

void BackwardCallers::ReadLaunches(const Selection& selection, const Origins& origins) {
  WorkInOrder(selection, &Work::call_start_ns).ForEach([&](const Work& work) {
    const int64_t caller = origins.Of(work).launch.caller;
    if (caller == work.thread) return;
    std::vector<Stretch>& stretches = threads_[{work.process, work.thread}];
    if (!stretches.empty() && stretches.back().caller == caller) stretches.pop_back();
    stretches.push_back({work.time_ns, caller});
  });
}

int64_t BackwardCallers::Of(int64_t process, int64_t thread, int64_t time_ns) const {
  const auto found = threads_.find({process, thread});
  if (found == threads_.end()) return thread;
  const std::vector<Stretch>& stretches = found->second;
  const auto next = std::ranges::lower_bound(stretches, time_ns, {}, &Stretch::last_launch_ns);
  return next != stretches.end() ? next->caller : stretches.back().caller;
}

}  // namespace wg::model
