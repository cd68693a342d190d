#include "model/ranges/name_sweep.h"

namespace wg::model {

void NameSweep::Open(const HostRange& range) {
  if (++threads_[{range.process, range.thread}].open[{range.name}] > 1) return;
  open_.insert({range.process, range.name, range.thread});
  NameChanged(range);
}

void NameSweep::Close(const HostRange& range) {
  auto& open = threads_[{range.process, range.thread}].open;
  if (--open[{range.name}] > 0) return;
  open.erase({range.name});
  open_.erase({range.process, range.name, range.thread});
  NameChanged(range);
}

void NameSweep::NameChanged(const HostRange& range) {
  const auto update_thread = [&](int64_t thread) {
    for (const size_t series : threads_[{range.process, thread}].series) Update(series, range.name);
  };
  update_thread(range.thread);
  if (range.thread != kAnyThread) return;
  const auto end = open_.lower_bound({range.process, range.name, kAnyThread});
  for (auto open = open_.lower_bound({range.process, range.name, kNull}); open != end; ++open) {
    update_thread((*open)[2]);
  }
}

// While a name holds the series of the whole process, it leaves those of the threads.
void NameSweep::Update(size_t number, uint32_t name) {
  Series& series = series_[number];
  const auto is_open_on = [&](int64_t thread) {
    return threads_.at({series.process, thread}).open.contains({name});
  };
  const bool holds = (is_open_on(series.thread) || is_open_on(series.caller)) &&
                     (series.thread == kAnyThread || !is_open_on(kAnyThread));
  const Key<2> key{static_cast<int64_t>(number), name};
  if (holds && entered_.insert(key).second) {
    ++series.names;
    Enter(number, name);
  } else if (!holds && entered_.erase(key) > 0) {
    --series.names;
    Leave(number, name);
  }
}

size_t NameSweep::SeriesOf(int64_t process, int64_t thread, int64_t caller) {
  const auto [found, is_new] =
      series_numbers_.try_emplace({process, thread, caller}, series_.size());
  const size_t number = found->second;
  if (!is_new) return number;
  series_.push_back({process, thread, caller});
  threads_[{process, thread}].series.push_back(number);
  if (caller != thread) threads_[{process, caller}].series.push_back(number);
  for (const int64_t holder : {thread, caller}) {
    for (const auto& [name, count] : threads_.at({process, holder}).open) Update(number, name[0]);
  }
  return number;
}

void NameSweep::Launch(const Work& work, const WorkMoments& moments) {
  const size_t of_process = SeriesOf(work.process, kAnyThread, kAnyThread);
  const size_t of_thread = SeriesOf(work.process, work.thread, moments.launch.caller);
  Add(of_process, work);
  if (of_thread != of_process) Add(of_thread, work);

  single_names_.clear();
  for (const RangeIndex::Entry* range : CapturedIn(moments)) {
    const auto holds = [&](size_t series) {
      return entered_.contains({static_cast<int64_t>(series), range->name});
    };
    if (!holds(of_process) && !holds(of_thread)) single_names_.push_back(range->name);
  }
  std::ranges::sort(single_names_);
  single_names_.erase(std::ranges::unique(single_names_).begin(), single_names_.end());
  if (single_names_.empty()) {
    if (series_[of_process].names + series_[of_thread].names > 0) return;
    single_names_.push_back(kNoRange);
  }
  for (const uint32_t name : single_names_) Enter(kSingleLaunch, name);
  Add(kSingleLaunch, work);
  for (const uint32_t name : single_names_) Leave(kSingleLaunch, name);
}

}  // namespace wg::model
