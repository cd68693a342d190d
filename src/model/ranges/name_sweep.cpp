#include "model/ranges/name_sweep.h"

namespace wg::model {

NameSweep::Thread& NameSweep::ThreadOf(int64_t process, int64_t thread) {
  const auto found = thread_by_id_.find({process, thread});
  if (found != thread_by_id_.end()) return *found->second;
  return *(thread_by_id_[{process, thread}] = &threads_.emplace_back());
}

void NameSweep::Open(const HostRange& range) {
  if (range.thread == kAnyThread && !open_) {
    open_.emplace();
    for (const auto& [id, thread] : thread_by_id_) {
      for (const auto& [name, count] : thread->open) open_->insert({id[0], name[0], id[1]});
    }
  }
  Thread& thread = ThreadOf(range.process, range.thread);
  if (++thread.open[{range.name}] > 1) return;
  if (open_) open_->insert({range.process, range.name, range.thread});
  NameChanged(range, thread);
}

void NameSweep::Close(const HostRange& range) {
  Thread& thread = ThreadOf(range.process, range.thread);
  const auto count = thread.open.find({range.name});
  if (--count.value() > 0) return;
  thread.open.erase({range.name});
  if (open_) open_->erase({range.process, range.name, range.thread});
  NameChanged(range, thread);
}

void NameSweep::NameChanged(const HostRange& range, const Thread& thread) {
  for (const size_t series : thread.series) Update(series, range.name);
  if (range.thread != kAnyThread) return;
  const auto end = open_->lower_bound({range.process, range.name, kAnyThread});
  for (auto open = open_->lower_bound({range.process, range.name, kNull}); open != end; ++open) {
    for (const size_t series : ThreadOf(range.process, (*open)[2]).series)
      Update(series, range.name);
  }
}

// While a name holds the series of the whole process, it leaves those of the threads.
void NameSweep::Update(size_t number, uint32_t name) {
  Series& series = series_[number];
  const bool holds = (series.thread->Has(name) || series.caller->Has(name)) &&
                     (number == series.of_process || !series.any_thread->Has(name));
  if (holds && series.entered.insert({name}).second) {
    Enter(number, name);
  } else if (!holds && series.entered.erase({name}) > 0) {
    Leave(number, name);
  }
}

size_t NameSweep::SeriesOf(int64_t process, int64_t thread, int64_t caller) {
  const auto found = series_numbers_.find({process, thread, caller});
  if (found != series_numbers_.end()) return found->second;
  const bool is_process = thread == kAnyThread && caller == kAnyThread;
  const size_t of_process = is_process ? series_.size() : SeriesOf(process, kAnyThread, kAnyThread);
  const size_t number = series_numbers_[{process, thread, caller}] = series_.size();
  series_.push_back({&ThreadOf(process, thread), &ThreadOf(process, caller),
                     &ThreadOf(process, kAnyThread), of_process});
  for (const int64_t id : std::set{thread, caller}) {
    Thread& holder = ThreadOf(process, id);
    holder.series.push_back(number);
    for (const auto& [name, count] : holder.open) Update(number, name[0]);
  }
  return number;
}

void NameSweep::Launch(const Work& work, const WorkMoments& moments) {
  const size_t number = SeriesOf(work.process, work.thread, moments.launch.caller);
  const Series &of_thread = series_[number], &of_process = series_[of_thread.of_process];
  Add(number, work);
  if (of_thread.of_process != number) Add(of_thread.of_process, work);

  single_names_.clear();
  for (const RangeIndex::Entry* range : CapturedIn(moments)) {
    if (!of_process.Has(range->name) && !of_thread.Has(range->name)) {
      single_names_.push_back(range->name);
    }
  }
  std::ranges::sort(single_names_);
  single_names_.erase(std::ranges::unique(single_names_).begin(), single_names_.end());
  if (single_names_.empty()) {
    if (!of_process.entered.empty() || !of_thread.entered.empty()) return;
    single_names_.push_back(kNoRange);
  }
  for (const uint32_t name : single_names_) Enter(kSingleLaunch, name);
  Add(kSingleLaunch, work);
  for (const uint32_t name : single_names_) Leave(kSingleLaunch, name);
}

}  // namespace wg::model
