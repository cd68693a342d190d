#include "import/lost_launches.h"

#include <algorithm>

namespace wg::import {

void LostLaunches::OnCall(const JoinKey& key, const store::CallRow& call) {
  if (call.result != 0 && call.result != store::kNull) return;
  const auto named = [&](std::string_view part) {
    return call.name.view.find(part) != std::string_view::npos;
  };
  // While a graph is captured, a launch only adds a node to it.
  int64_t& captures = open_captures_[call.process];
  if (named("StreamBeginCapture")) ++captures;
  if (named("StreamEndCapture")) captures = std::max<int64_t>(captures - 1, 0);
  if (captures > 0) return;
  if (named("LaunchKernel") || named("LaunchCooperativeKernel") || named("EnqueueNDRangeKernel")) {
    // Level Zero may only note the launch in a list, and give the kernel to the call that runs
    // that.
    const bool is_traceable = key.correlation != store::kNull && !named("CommandListAppend");
    launches_.Add({key, call.start_ns, call.process, is_traceable});
  }
}

void LostLaunches::OnWork(const JoinKey& key, int64_t start_ns) {
  // Work with no id may belong to any launch.
  can_tell_ &= key.correlation != store::kNull;
  work_.Add({key, start_ns, store::kNull});
}

int64_t LostLaunches::Write(store::RowSink& sink, bool only_last) {
  if (!can_tell_) return 0;
  const auto add = [&](int64_t process, int64_t start_ns, int64_t end_ns) {
    sink.Add(store::UnobservedRow{process, start_ns, end_ns, "lost records"});
  };
  int64_t lost = 0;
  bool any_found = false;
  std::map<int64_t, int64_t> lost_since_ns;  // By process. Ids rise with time.
  store::Spool<Entry, ByKey>::Reader work(work_);
  launches_.ForEach([&](const Entry& launch) {
    if (!launch.is_traceable && !work_.empty()) return;
    while (work.Peek() != nullptr && work.Peek()->key < launch.key) work.Pop();
    if (work.Peek() == nullptr || work.Peek()->key != launch.key) {
      ++lost;
      lost_since_ns.try_emplace(launch.process, launch.start_ns);
    } else if (work.Peek()->start_ns != store::kNull) {
      any_found = true;
      const auto since = lost_since_ns.extract(launch.process);
      if (only_last) lost = 0;
      if (since && !only_last)
        add(launch.process, since.mapped(), std::max(since.mapped(), work.Peek()->start_ns));
    }
  });
  if (!any_found && !work_.empty()) return 0;  // The two sides' ids have nothing in common.
  for (const auto& [process, since_ns] : lost_since_ns) add(process, since_ns, store::kNull);
  return lost;
}

}  // namespace wg::import
