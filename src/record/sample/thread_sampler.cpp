#include "record/sample/thread_sampler.h"

#include <algorithm>
#include <cmath>

#include "record/assemble/process_labels.h"

namespace wg::record {
namespace {

// With thousands of threads the period stretches, to keep sampling under 5% of a core.
constexpr int64_t kRestPerWork = 20;

}  // namespace

void ThreadSampler::Poll(const std::list<Collector::Process>& processes, bool capturing) {
  const int64_t now_ns = os::NowNs();
  const bool changed = std::exchange(was_capturing_, capturing) != capturing;
  if (period_ns_ == 0 || (!changed && (!capturing || now_ns < due_ns_))) return;
  const int64_t cpu_before_ns = os::ReadClockNs(CLOCK_THREAD_CPUTIME_ID);
  ++round_;
  for (const Collector::Process& process : processes) {
    for (const pid_t thread : os::ThreadsOf(process.watch.pid())) Sample(process, thread);
  }
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    auto& [id, thread] = *entry;
    const bool gone = thread.round != round_;
    if (gone || !capturing) {
      Write(id, thread, 0);
      WriteFaults(id, thread, 0);
      thread.round = 0;  // The next window measures from its own start.
    }
    if (gone) {
      if (ProcessLabels* labels = assembler_.LabelsOf(id.first)) labels->OnThreadEnd(id.second);
    }
    entry = gone ? threads_.erase(entry) : std::next(entry);
  }
  const int64_t work_ns = os::ReadClockNs(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
  due_ns_ = now_ns + std::max(period_ns_, kRestPerWork * work_ns);
}

void ThreadSampler::Sample(const Collector::Process& process, pid_t thread_id) {
  const auto status = os::StatusOfThread(process.watch.pid(), thread_id);
  if (!status) return;
  const int64_t now_ns = os::NowNs();
  const Id id{process.number, thread_id};
  Thread& thread = threads_[id];
  if (std::exchange(thread.system_name, status->name) != status->name) {
    thread.name = os::WithoutTitleArguments(process.watch.pid(), status->name);
  }
  if (ProcessLabels* labels = assembler_.LabelsOf(process.number))
    labels->OnThreadName(thread_id, thread.name, false);
  if (thread.round != 0) {
    // The kernel adds to a running thread's time in steps, so one period may seem over-full.
    const double share = static_cast<double>(status->cpu_ns - thread.cpu_ns) /
                         static_cast<double>(now_ns - thread.time_ns);
    Write(id, thread, std::round(100 * std::clamp(share, 0.0, 1.0)));
    WriteFaults(id, thread, status->major_faults - thread.major_faults);
  }
  thread.major_faults = status->major_faults;
  thread.time_ns = now_ns;
  thread.cpu_ns = status->cpu_ns;
  thread.round = round_;
}

// For the period that began at the thread's last sample. An idle thread gets one row, or none.
void ThreadSampler::Write(const Id& id, Thread& thread, double percent) {
  if (percent == 0 && thread.percent == 0) return;
  thread.percent = percent;
  assembler_.run().sink.Add(store::SampleRow{.name = "cpu_utilization",
                                             .time_ns = thread.time_ns,
                                             .value = percent,
                                             .unit = "%",
                                             .source = "cpu",
                                             .process = id.first,
                                             .thread = id.second});
}

// Pages that came from a disk, or back from a GPU. Most threads have none, and get no row.
void ThreadSampler::WriteFaults(const Id& id, Thread& thread, int64_t faults) {
  if (!std::exchange(thread.had_faults, faults > 0) && faults <= 0) return;
  assembler_.run().sink.Add(store::SampleRow{.name = "major_faults",
                                             .time_ns = thread.time_ns,
                                             .value = static_cast<double>(faults),
                                             .source = "cpu",
                                             .process = id.first,
                                             .thread = id.second});
}

}  // namespace wg::record
