#include "record/sample/counter_sampler.h"

#include <fmt/format.h>

#include <algorithm>

#include "record/assemble/measurements.h"

namespace wg::record {
namespace {

// A probe gives up on the recorder after five.
constexpr int64_t kLongestHoldNs = 4 * os::kSecondNs;
constexpr int64_t kLongestFinishNs = 10 * os::kSecondNs;

constexpr Problem kUnread{
    kWarning, "counter_samples_lost",
    "The last samples of the counters could not be read in time. Raise --counter-interval."};

}  // namespace

CounterSampler::CounterSampler(RunScope& run, const CounterSampling& options)
    : run_(run), hold_until_ns_(os::NowNs() + kLongestHoldNs) {
  if (options.interval_ns == 0) return;
  threads_ = std::make_shared<CounterThreads>(options);
  threads_->Start();
}

CounterSampler::~CounterSampler() {
  if (threads_ != nullptr) threads_->Stop();
}

bool CounterSampler::HoldsBack() const {
  return threads_ != nullptr && !threads_->started() && os::NowNs() < hold_until_ns_;
}

void CounterSampler::Poll(const Collector* job) {
  if (threads_ == nullptr) return;
  for (CounterThreads::Event& event : threads_->TakeEvents()) {
    if (const auto* started = std::get_if<CounterThreads::Started>(&event)) {
      const nvidia::CounterGpu& gpu = started->gpu;
      const int64_t number =
          run_.devices.Add(nvidia::Gpu{static_cast<int64_t>(gpu.ordinal), gpu.name, gpu.uuid}, "");
      if (auto earlier = gpus_.extract(gpu.ordinal)) earlier.mapped().series.Close();
      gpus_.emplace(gpu.ordinal,
                    Gpu{number, {run_, number, started->metrics, started->interval_ns}});
      if (started->left_out.empty()) continue;
      run_.diagnostics.Count(
          {kInfo, "counters_left_out",
           fmt::format("GPU {} is sampled without {}: a {} cannot count all in one pass. "
                       "`warpglass counters` measures them.",
                       number, fmt::join(started->left_out, ", "), gpu.chip)});
    } else if (const auto* sampled = std::get_if<CounterThreads::Sampled>(&event)) {
      gpus_.at(sampled->ordinal).series.Add(sampled->batch, sampled->wall_lead_ns);
    } else if (const auto* dropped = std::get_if<CounterThreads::Dropped>(&event)) {
      run_.diagnostics.Count(
          {kInfo, "counters_left_out",
           fmt::format("GPU {} is sampled without {}. With them it finishes no sample, as happens "
                       "where a virtual machine hides their unit.",
                       gpus_.at(dropped->ordinal).number, dropped->metrics)});
    } else if (const auto* failed = std::get_if<CounterThreads::Failed>(&event)) {
      ReportNoCounters(run_, failed->why);
    } else if (const auto* listed = std::get_if<CounterThreads::Listed>(&event)) {
      unjudged_.insert_or_assign(listed->ordinal, *listed);
    }
  }
  if (job == nullptr) return;
  for (const Collector::Process& process : job->processes()) {
    if (process.ring) own_pids_.insert(process.watch.pid());
  }
  for (const auto& [ordinal, gpu] : gpus_) {
    if (const auto listed = unjudged_.extract(ordinal)) NoteUsers(listed.mapped());
  }
}

void CounterSampler::NoteUsers(const CounterThreads::Listed& listed) {
  const int64_t own = std::ranges::count_if(
      listed.processes, [&](const auto& each) { return own_pids_.contains(each.pid); });
  // With no id in common, ours may be there under the host's ids, and only the number tells.
  const int64_t others =
      std::max<int64_t>(0, std::ssize(listed.processes) - (own > 0 ? own : std::ssize(own_pids_)));
  Gpu& gpu = gpus_.at(listed.ordinal);
  if (others == 0 && gpu.others == 0) return;
  run_.sink.Add(store::SampleRow{.name = "other_processes",
                                 .time_ns = listed.time_ns,
                                 .value = static_cast<double>(others),
                                 .source = "nvml",
                                 .device = gpu.number});
  if (std::exchange(gpu.others, others) != 0) return;
  run_.diagnostics.Count({kWarning, "gpu_shared",
                          fmt::format("Another process used GPU {}, and the sampled counters hold "
                                      "its work too. The launches of that time are marked.",
                                      gpu.number)});
}

void CounterSampler::Finish(const Collector* job) {
  if (threads_ == nullptr) return;
  threads_->Stop();
  for (const int64_t deadline_ns = os::NowNs() + kLongestFinishNs; !threads_->ended();) {
    Poll(job);
    if (os::NowNs() > deadline_ns) {
      run_.diagnostics.Count(kUnread);
      break;
    }
    os::SleepNs(os::kMillisecondNs);
  }
  Poll(job);
  for (auto& [ordinal, gpu] : gpus_) gpu.series.Close();
}

}  // namespace wg::record
