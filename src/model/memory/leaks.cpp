#include "model/memory/leaks.h"

#include <algorithm>

namespace wg::model {
namespace {

// Memory is compared at the same place in so many steps at most, spread over the run.
constexpr size_t kMostLooks = 64;
// Fewer rises may be a warm-up, or chance.
constexpr int kFewestRises = 4;
// Less is no leak that matters, such as a list of losses.
constexpr int64_t kLeastGrowthBytes = 1 << 20;
constexpr int64_t kMostStepsToFill = 1'000'000;

// What one site holds at each look. The site has its whole stack, so the layers of a model differ:
// a forward pass whose layers were taken for steps shows no growth.
class Pile {
 public:
  struct Amount {
    int64_t bytes = 0, blocks = 0;
  };

  void Add(int64_t bytes) { next_ = {next_.bytes + bytes, next_.blocks + 1}; }

  void EndLook(int64_t step, bool is_first, bool grows_in_place) {
    const Amount now = std::exchange(next_, {});
    if (!is_first && now.bytes > last.bytes && (grows_in_place || now.blocks > last.blocks)) {
      if (rises_++ == 0) {
        std::tie(start_step, start_bytes) = std::pair(step, now.bytes);
      } else {
        longest_pause_ = std::max(longest_pause_, step - rise_step_);
      }
      rise_step_ = step;
    }
    // What is let go again, as at the end of an epoch, is no leak. A batch's own share may vary.
    has_fallen_ |= rises_ > 0 && most_bytes_ - now.bytes > (most_bytes_ - start_bytes) / 2;
    most_bytes_ = std::max(most_bytes_, now.bytes);
    last = now;
  }

  // A cache that has filled up has stopped rising.
  bool StillGrows(int64_t step) const {
    return rises_ >= kFewestRises && !has_fallen_ && step - rise_step_ <= longest_pause_;
  }
  int64_t StepBytes() const { return (last.bytes - start_bytes) / (rise_step_ - start_step); }

  Amount last;
  int64_t start_step = 0, start_bytes = 0;  // After its first rise.

 private:
  Amount next_;
  int rises_ = 0;
  int64_t rise_step_ = 0, longest_pause_ = 0, most_bytes_ = 0;
  bool has_fallen_ = false;
};

// The steps of one process, from `first` to before `end`.
struct StepStarts {
  int64_t process, device;
  size_t first, end;
  std::function<int64_t(size_t)> time_of;  // On the host, at the same place in each.
};

// The optimizer's steps count where those of the kernels are missing or end early, as in a killed
// job or a profile of the CPU alone, and where they are only its layers or micro-batches.
std::map<int64_t, StepStarts> StartsByProcess(const TensorKinds& kinds, const Steps& steps,
                                              TimeSpan span) {
  std::map<int64_t, StepStarts> starts;
  const auto offer = [&](StepStarts loop) {
    ++loop.first;  // The first step makes much that is meant to last.
    if (loop.end <= loop.first + kFewestRises) return;
    StepStarts& chosen = starts.try_emplace(loop.process, loop).first->second;
    const bool ends_early = chosen.time_of(chosen.end - 1) < loop.time_of(loop.end - kFewestRises);
    const bool is_finer = chosen.end - chosen.first > 2 * (loop.end - loop.first) &&
                          chosen.time_of(chosen.end - chosen.end / 4) <= loop.time_of(loop.end - 1);
    if (ends_early || is_finer) chosen = loop;
  };
  for (const Steps::Loop& loop : steps.loops())
    offer({loop.process, loop.device, loop.first, loop.end,
           [&](size_t i) { return loop.steps[i].launch_ns; }});
  for (const auto& [process, of_optimizer] : kinds.optimizer_steps) {
    const std::vector<int64_t>& times = of_optimizer.start_ns;
    const auto place_of = [&](int64_t time_ns) -> size_t {
      return std::ranges::lower_bound(times, time_ns) - times.begin();
    };
    // It comes at a step's end, so it stands for the start of the next.
    offer({process, of_optimizer.device, place_of(span.start_ns) + 1, place_of(span.end_ns) + 1,
           [&](size_t i) { return times[i - 1]; }});
  }
  return starts;
}

class LeakFinder {
 public:
  LeakFinder(MemoryHistory& history, const StepStarts& loop) : history_(history), loop_(loop) {}

  int64_t device() const { return loop_.device; }

  // The block is of this loop's process.
  void Add(const LiveBlock& block) {
    const bool is_model =
        block.holder == Holder::kParameters || block.holder == Holder::kOptimizerState;
    if (block.device == loop_.device && !is_model && !history_.sites()[block.site].builds_model)
      piles_[block.site].Add(block.bytes);
  }

  void EndLook(int64_t step) {
    for (auto& [site, pile] : piles_) {
      // A model's own cat is a cache of keys and values, which ends with its request.
      const BlockSite& place = history_.sites()[site];
      pile.EndLook(step, step_ == 0, place.op == "aten::cat" && place.module.empty());
    }
    step_ = step;
    step_peak_ = std::exchange(peak_since_look_, {});
  }

  void OnBalance(const Balance& balance) {
    if (balance.needed_bytes() >= peak_since_look_.needed_bytes()) peak_since_look_ = balance;
  }

  std::optional<Leak> Finish() const {
    Leak leak{.process = loop_.process, .device = loop_.device, .last_step = step_};
    std::vector<std::pair<uint32_t, const Pile*>> growing;
    for (const auto& [site, pile] : piles_) {
      if (pile.StillGrows(step_) && pile.StepBytes() > 0) growing.emplace_back(site, &pile);
    }
    std::ranges::stable_sort(growing, std::greater(),
                             [](const auto& each) { return each.second->StepBytes(); });
    std::map<std::pair<std::string_view, std::string_view>, size_t> lines;
    int64_t growth_bytes = 0;
    for (const auto& [site, pile] : growing) {
      const BlockSite& place = history_.sites()[site];
      const auto [known, is_new] = lines.try_emplace({place.file, place.where}, leak.lines.size());
      if (is_new) leak.lines.push_back({site, 0, 0, 0});
      Leak::Line& line = leak.lines[known->second];
      line = {line.site, line.step_bytes + pile->StepBytes(), line.bytes + pile->last.bytes,
              line.blocks + pile->last.blocks};
      leak.step_bytes += pile->StepBytes();
      leak.bytes += pile->last.bytes;
      growth_bytes += pile->last.bytes - pile->start_bytes;
    }
    if (growth_bytes < kLeastGrowthBytes) return std::nullopt;
    std::ranges::stable_sort(leak.lines, std::greater(), &Leak::Line::step_bytes);
    leak.peak_without_bytes =
        PossibleSize(step_peak_.needed_bytes() - leak.bytes + leak.step_bytes);
    if (const int64_t capacity_bytes = history_.CapacityOf(loop_.device); capacity_bytes != kNull) {
      // PyTorch gives its cache back before it fails.
      const int64_t room_bytes =
          capacity_bytes - step_peak_.total_bytes() + step_peak_[Holder::kCached];
      const int64_t steps = PossibleSize(room_bytes) / leak.step_bytes;
      if (steps > kMostStepsToFill) return std::nullopt;
      leak.failing_step = step_ + steps;
      leak.others_bytes = step_peak_[Holder::kOtherProcesses];
    }
    return leak;
  }

 private:
  MemoryHistory& history_;
  const StepStarts& loop_;
  std::map<uint32_t, Pile> piles_;  // By site.
  int64_t step_ = 0;                // Of the latest look.
  Balance peak_since_look_;
  Balance step_peak_;  // In the step before the latest look.
};

}  // namespace

std::vector<Leak> FindLeaks(MemoryHistory& history, const Steps& steps, TimeSpan span) {
  if (history.has_gaps() || history.hides_tensors()) return {};
  struct Look {
    int64_t process, step;
  };
  std::multimap<int64_t, Look> looks;  // By time.
  std::map<int64_t, LeakFinder> finders;
  std::multimap<int64_t, LeakFinder*> by_device;
  const std::map<int64_t, StepStarts> starts = StartsByProcess(history.kinds(), steps, span);
  for (const auto& [process, loop] : starts) {
    by_device.emplace(loop.device, &finders.try_emplace(loop.process, history, loop).first->second);
    const size_t stride = (loop.end - loop.first + kMostLooks - 1) / kMostLooks;
    for (size_t back = 0; back < loop.end - loop.first; back += stride) {
      const size_t index = loop.end - 1 - back;
      looks.emplace(loop.time_of(index), Look{loop.process, static_cast<int64_t>(index) + 1});
    }
  }
  if (looks.empty()) return {};
  const auto on_balance = [&](int64_t device, const MemoryMoment& now, const MemoryEvent*) {
    for (auto [each, end] = by_device.equal_range(device); each != end; ++each)
      each->second->OnBalance(now.balance);
  };
  const auto before_event = [&](int64_t time_ns, int64_t, const Ledger& ledger) {
    for (; !looks.empty() && looks.begin()->first < time_ns; looks.erase(looks.begin())) {
      const Look look = looks.begin()->second;
      LeakFinder& finder = finders.at(look.process);
      ledger.ForEachBlock([&](const LiveBlock& block) {
        if (history.sites()[block.site].process == look.process) finder.Add(block);
      });
      finder.EndLook(look.step);
      finder.OnBalance(ledger.BalanceOf(finder.device()));
    }
    return !looks.empty();
  };
  history.Replay(span, {on_balance, before_event});
  std::vector<Leak> leaks;
  for (const auto& [process, finder] : finders) {
    if (const std::optional<Leak> leak = finder.Finish()) leaks.push_back(*leak);
  }
  std::ranges::stable_sort(leaks, {},
                           [](const Leak& leak) { return OrElse(leak.failing_step, kNever); });
  return leaks;
}

}  // namespace wg::model
