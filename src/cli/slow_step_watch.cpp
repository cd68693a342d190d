#include "cli/slow_step_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>

#include "analysis/table/units.h"
#include "base/shell_words.h"
#include "base/values.h"
#include "cli/output.h"
#include "os/clock.h"
#include "os/thread.h"
#include "record/stretch.h"

namespace wg::cli {
namespace {

using analysis::Counted;
using analysis::FormatDuration;
using analysis::SlowStep;

constexpr int64_t kUsualDumpIntervalNs = 300 * os::kSecondNs;
constexpr int64_t kLookPeriodNs = 2 * os::kSecondNs;
// GPU times are collected every 100 ms, so the newest are still missing from the file.
constexpr int64_t kLookLagNs = 250 * os::kMillisecondNs;
// A look is followed by so much rest that looking takes at most one part in this of a core.
constexpr int64_t kPartOfCore = 5;
constexpr int64_t kStarvedNs = 300 * os::kMillisecondNs;
constexpr int64_t kStepsOfHistory = 30;

// With --last, a stall has to be seen while the steps before it are still held.
int64_t WithinPartOf(int64_t keep_ns, int64_t parts, int64_t time_ns) {
  return keep_ns == 0 ? time_ns : std::min(time_ns, keep_ns / parts);
}

// Of the whole process, since the model starts threads of its own.
int64_t ProcessorTimeNs() { return std::clock() * (os::kSecondNs / CLOCKS_PER_SEC); }

}  // namespace

SlowStepWatch::SlowStepWatch(const record::Options& options, record::TraceOutput& output)
    : output_(output),
      interval_ns_(record::OrUsual(options.dump_interval_ns, kUsualDumpIntervalNs)),
      period_ns_(WithinPartOf(options.keep_last_ns, 8, kLookPeriodNs)),
      lag_ns_(std::max(WithinPartOf(options.keep_last_ns, 8, kLookLagNs), kLookLagNs / 2)),
      stretches_(options.keep_last_ns),
      finder_(options.slow_step_factor,
              std::max(WithinPartOf(options.keep_last_ns, 2, model::kNever), 2 * kLookLagNs)),
      limit_(interval_ns_) {}

void SlowStepWatch::OnFlushed(int64_t now_ns, bool is_last) {
  if (looking_.valid()) {
    if (!is_last && looking_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    looking_.get();
    TellNews();
  }
  if (has_failed_) return;
  if (is_last) {
    Look(output_.trace_file().file(), output_.held_from_ns(), now_ns, true);
    AddTotals();
    return TellNews();
  }
  if (now_ns - looked_ns_ < std::max(period_ns_, rest_ns_)) return;
  looked_ns_ = now_ns;
  try {
    looking_ = std::async(std::launch::async, [this, file = output_.trace_file().file().Duplicate(),
                                               held_from_ns = output_.held_from_ns(), now_ns] {
      // On a machine with no core to spare, the lowest priority would miss the steps.
      if (!is_starved_) os::LowerThreadPriority();
      const int64_t start_ns = os::NowNs(), processor_ns = ProcessorTimeNs();
      Look(file, held_from_ns, now_ns - lag_ns_, false);
      const int64_t used_ns = ProcessorTimeNs() - processor_ns;
      is_starved_ |= os::NowNs() - start_ns > used_ns + kStarvedNs;
      rest_ns_ = kPartOfCore * used_ns;
    });
  } catch (const std::exception&) {
    rest_ns_ = kLookPeriodNs;  // There is no thread or descriptor to be had just now.
  }
}

void SlowStepWatch::Look(const os::File& file, int64_t held_from_ns, int64_t until_ns,
                         bool is_last) {
  try {
    stretches_.Follow(file, held_from_ns);
    while (stretches_.reached_ns() < until_ns) {
      if (const auto stretch = stretches_.Next(until_ns, kStepsOfHistory * finder_.usual_ns()))
        Examine(*stretch, file, is_last && stretch->to_ns == until_ns);
    }
  } catch (const std::exception& error) {
    has_failed_ = true;
    news_.push_back(
        fmt::format("slow steps are no longer looked for: {}\n  Recording goes on.", error.what()));
  }
}

void SlowStepWatch::Examine(const record::RecentStretches::Stretch& stretch, const os::File& file,
                            bool is_last) {
  const std::vector<SlowStep> found =
      finder_.Find(stretch.trace, {stretch.from_ns, stretch.to_ns}, is_last);
  if (found.empty()) return;
  // One dump holds them all.
  const SlowStep& worst = *std::ranges::max_element(found, {}, &SlowStep::lost_ns);
  if (limit_.Allows(worst.span.end_ns, worst.lost_ns))
    return Dump(stretch, file, worst, std::ssize(found) - 1);
  not_dumped_ += std::ssize(found);
  if (!worst_not_dumped_ || worst.lost_ns > worst_not_dumped_->lost_ns) worst_not_dumped_ = worst;
}

void SlowStepWatch::Dump(const record::RecentStretches::Stretch& stretch, const os::File& file,
                         const SlowStep& slow, int64_t others) {
  const analysis::StallWords& words = slow.words;
  const std::string there =
      words.step == store::kNull ? "" : fmt::format(", where it is step {}", words.step);
  const std::string reason =
      fmt::format("This stretch of a longer run was saved because {} {}{}", words.what, words.why,
                  there.empty() ? "" : fmt::format(" It is step {} here.", words.step));
  const store::DiagnosticRow note{.severity = "info",
                                  .code = "slow_step",
                                  .count = 1,
                                  .message = reason,
                                  .start_ns = slow.span.start_ns,
                                  .end_ns = slow.span.end_ns};
  std::string& message = news_.emplace_back(fmt::format("{}\n  {}", words.what, words.why));
  std::string path;
  try {
    path = output_.dump_names().Next();
    record::WriteDump(path, file, [&](os::File to) {
      record::SaveStretch(stretch.trace, stretch.from_ns, stretch.to_ns, note, std::move(to));
    });
    message +=
        fmt::format("\n  Saved as {}{}{}. See: warpglass explain {}", path, there,
                    others == 0 ? "" : fmt::format(", with {}", Counted(others, "more slow step")),
                    QuoteForShell(std::array{path}));
  } catch (const std::exception& error) {
    message += fmt::format("\n  It could not be saved: {}", error.what());
  }
  if (const auto removed = limit_.OnDumped(slow.span.end_ns, slow.lost_ns, path)) {
    message += fmt::format("\n  {} was removed, to keep no more than {} such dumps.", *removed,
                           record::DumpLimit::kMostFiles);
  }
}

void SlowStepWatch::AddTotals() {
  if (worst_not_dumped_) {
    news_.push_back(
        fmt::format("{} not dumped, because of --dump-interval ({}).\n  The worst: {}\n  {}",
                    Counted(not_dumped_, "slow step was", "slow steps were"),
                    FormatDurationExactly(interval_ns_), worst_not_dumped_->words.what,
                    worst_not_dumped_->words.why));
  }
  if (finder_.slight_steps() > 0) {
    news_.push_back(fmt::format("{} not dumped for losing less than {}.",
                                Counted(finder_.slight_steps(), "slow step was", "slow steps were"),
                                FormatDuration(analysis::SlowStepFinder::kLeastLostNs)));
  }
  if (finder_.regular_steps() > 0) {
    news_.push_back(fmt::format(
        "{} not dumped for coming at fixed distances, as the parts of a longer step do.\n"
        "  To have such steps count, put a range named `step` around the loop's body.",
        Counted(finder_.regular_steps(), "slow step was", "slow steps were")));
  }
  if (stretches_.missed_ns() > 0) {
    news_.push_back(
        fmt::format("{} of the run was not searched for slow steps, since the search fell behind.\n"
                    "  A longer --last gives it more time, and --duty less to read.",
                    FormatDuration(stretches_.missed_ns())));
  }
  if (!finder_.has_judged() && !has_failed_) {
    news_.emplace_back(
        "--dump-on-slow-step found no steps to judge.\n"
        "  It needs a loop of GPU work that runs for over half a second, and --last must hold ten "
        "of its steps.\n  If there is one, put a range named `step` around its body.");
  }
}

void SlowStepWatch::TellNews() {
  for (const std::string& message : std::exchange(news_, {})) Tell(message);
}

}  // namespace wg::cli
