#include "model/replay/sample.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/columns.h"
#include "model/job/build.h"

namespace wg::model {
namespace {

// More blocks follow a changing job better. Longer ones lose less at their edges.
constexpr int64_t kMostBlocks = 64;
constexpr int64_t kFewestBlocks = 4;
constexpr int64_t kStepsInBlock = 8;

// The earliest launch within `span`, or its start if there is none.
int64_t FirstLaunchIn(const Selection& selection, TimeSpan span) {
  store::ChunkReader reader(selection.trace());
  int64_t first_ns = span.end_ns;
  for (const store::Chunk* chunk : WorkChunks(selection, {.span = span})) {
    selection.Load(reader, *chunk, ColumnsNamed(chunk->table, {"call_start_ns"}));
    for (const int64_t launch_ns : Loaded(reader, chunk->table, "call_start_ns")) {
      if (launch_ns >= span.start_ns) first_ns = std::min(first_ns, launch_ns);
    }
  }
  return first_ns < span.end_ns ? first_ns : span.start_ns;
}

// Blocks of about equally many events. Each begins at a launch, so that no host gap is cut in two.
class Blocks {
 public:
  Blocks(const Job& job, const Steps::Loop* loop) : job_(job), events_(job.events()) {
    const int64_t sample_events = job.limits().sample_events;
    size_ = std::max<int64_t>(sample_events / kMostBlocks, 1);
    if (loop == nullptr || loop->steps.size() < 2) return;
    const int64_t step_events =
        (events_.Before(loop->steps.back().launch_ns) - events_.Before(loop->steps[0].launch_ns)) /
        static_cast<int64_t>(loop->steps.size() - 1);
    size_ = std::max(size_, std::min(kStepsInBlock * step_events, sample_events / kFewestBlocks));
    if (step_events <= size_) loop_ = loop;
  }

  int64_t affordable() const { return job_.limits().sample_events / size_; }
  int64_t IndexAt(int64_t time_ns) const {
    const int64_t index = events_.Before(time_ns) / size_;
    return time_ns < StartOf(index) ? index - 1 : index;
  }
  TimeSpan SpanOf(int64_t index) const { return {StartOf(index), StartOf(index + 1)}; }
  int64_t StepsBefore(int64_t time_ns) const {
    if (loop_ == nullptr) return 0;
    return static_cast<int64_t>(
        loop_->steps.PartitionPoint([&](const Step& step) { return step.launch_ns < time_ns; }));
  }

 private:
  int64_t StartOf(int64_t index) const {
    const TimeSpan nominal{events_.TimeAt(index * size_), events_.TimeAt((index + 1) * size_)};
    if (nominal.start_ns == -kNever || nominal.start_ns == kNever) return nominal.start_ns;
    const auto step = static_cast<size_t>(StepsBefore(nominal.start_ns));
    if (loop_ != nullptr && step < loop_->steps.size() &&
        loop_->steps[step].launch_ns < nominal.end_ns) {
      return loop_->steps[step].launch_ns;
    }
    return FirstLaunchIn(job_.info().selection, nominal);
  }

  const Job& job_;
  const EventCounts& events_;
  const Steps::Loop* loop_ = nullptr;
  int64_t size_;
};

}  // namespace

Sample SampleOf(Job& job, TimeSpan span, const Steps::Loop* loop) {
  const JobInfo& info = job.info();
  Sample sample{
      {.selection = info.selection, .places = info.places, .run = info.run, .span = span}};
  if (span.length_ns() <= 0) return sample;
  const TimeSpans& unobserved = info.observed.MissedIn(loop != nullptr ? loop->process : kNull);
  const auto observed_in = [&](TimeSpan part) {
    return static_cast<double>(OrElse(part.length_ns(), 0) - unobserved.Within(part));
  };

  const Blocks blocks(job, loop);
  const auto moments = static_cast<double>(blocks.affordable());
  const double each_ns = observed_in(span) / moments;
  std::map<int64_t, double> stands_for_ns;  // By block.
  for (int64_t i = 0; i < blocks.affordable(); ++i) {
    // The offsets never repeat, so the moments do not fall in step with the program.
    const auto number = static_cast<double>(i);
    const double wanted_ns = (number + std::fmod(0.5 + number * std::numbers::phi, 1)) * each_ns;
    TimeSpan around = span;
    while (around.length_ns() > 1) {
      const int64_t middle_ns = around.start_ns + around.length_ns() / 2;
      (observed_in({span.start_ns, middle_ns}) <= wanted_ns ? around.start_ns : around.end_ns) =
          middle_ns;
    }
    stands_for_ns[blocks.IndexAt(around.start_ns)] += each_ns;
  }

  for (const auto& [index, time_ns] : stands_for_ns) {
    const TimeSpan block = blocks.SpanOf(index);
    const double weight = time_ns / std::max(observed_in(block.ClippedTo(span)), 1.0);
    for (Model piece = job.PieceAt(block); Process& process : piece.processes) {
      process.weight = weight;
      process.calls.shrink_to_fit();
      process.tasks.shrink_to_fit();
      for (auto& [thread, ranges] : process.host.ranges) ranges.shrink_to_fit();
      sample.model.processes.push_back(std::move(process));
    }
    sample.model.pieces.push_back(sample.model.processes.size());
    sample.events += job.events().Before(block.end_ns) - job.events().Before(block.start_ns);
    sample.steps += blocks.StepsBefore(block.end_ns) - blocks.StepsBefore(block.start_ns);
  }
  return sample;
}

}  // namespace wg::model
