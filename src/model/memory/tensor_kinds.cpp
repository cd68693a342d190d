#include "model/memory/tensor_kinds.h"

#include <tsl/robin_set.h>

#include "model/memory/memory_events.h"
#include "store/live_blocks.h"

namespace wg::model {
namespace {

class KindFinder {
 public:
  explicit KindFinder(BlockSites& sites) : sites_(sites) {}

  void Add(const store::TensorEventRow& row) {
    if (row.operation == "label") {
      if (Life* life = live_.Find(row)) Label(*life, row);
      return;
    }
    found_.processes.insert(row.process);
    NoteChange(row);
    const auto [site, phase] = sites_.Place(row);
    Thread& thread = threads_[{row.process, row.thread}];
    if (phase == Phase::kOptimizer && thread.phase != phase) {
      OptimizerSteps& steps = found_.optimizer_steps[row.process];
      steps.device = row.device;
      steps.start_ns.push_back(row.time_ns);
      thread.step = StepsSoFar(row.process);
    }
    thread.phase = phase;
    live_.End(row, [&](const Life& life, int64_t) { Settle(life, &phase); });
    if (row.operation != "allocate") return;
    Life life{.index = found_.of_allocations.size(),
              .thread = row.thread,
              .bytes = row.requested_bytes,
              .born_in = phase,
              .steps_before = StepsSoFar(row.process),
              .gets_labels = row.stack != kNull};
    found_.of_allocations.push_back({site});
    Label(life, row);
    live_.Begin(row, life, 0);
  }

  // The step of that thread's optimizer never ends, so nothing outlasts it.
  void Add(const store::FailureRow& row) {
    const Thread& thread = threads_[{row.process, row.thread}];
    if (row.outcome == "failed" && thread.phase == Phase::kOptimizer)
      cut_steps_.insert({row.process, thread.step});
  }
  void Add(const store::AllocationRow& row) { NoteChange(row); }
  void Add(const auto& /*other*/) {}

  TensorKinds Finish() {
    live_.ForEach([&](const Life& life) { Settle(life, nullptr); });
    found_.layers = std::ssize(layers_);
    return std::move(found_);
  }

 private:
  struct Life {
    size_t index;
    int64_t thread;
    int64_t bytes;
    Phase born_in;
    int64_t steps_before;  // Of an optimizer, with the one that it was born in.
    bool gets_labels;
    bool is_labelled = false;
  };
  struct Thread {
    Phase phase = Phase::kOther;
    int64_t step = 0;
  };

  void NoteChange(const auto& row) {
    found_.first_change_ns = std::min(found_.first_change_ns, row.time_ns);
    found_.last_change_ns[row.process] = row.time_ns;
  }

  int64_t StepsSoFar(int64_t process) {
    return std::ssize(found_.optimizer_steps[process].start_ns);
  }

  Key<2> WeightKey(uint32_t site, int64_t bytes) const {
    return {static_cast<int64_t>(std::hash<std::string>()(sites_[site].module)), bytes};
  }

  void Label(Life& life, const store::TensorEventRow& row) {
    TensorKind& kind = found_.of_allocations[life.index];
    if (row.role.empty() || kind.holder == Holder::kParameters) return;
    life.is_labelled = true;
    kind.holder = row.role == "parameter"  ? Holder::kParameters
                  : row.role == "gradient" ? Holder::kGradients
                                           : Holder::kLibraries;
    if (kind.holder != Holder::kParameters) return;
    kind.site = sites_.InModule(kind.site, row.module);
    half_weights_.insert(WeightKey(kind.site, life.bytes / 2));
  }

  // `freed_in` is null for a tensor that is never freed.
  void Settle(const Life& life, const Phase* freed_in) {
    if (life.is_labelled) return;
    TensorKind& kind = found_.of_allocations[life.index];
    const BlockSite& site = sites_[kind.site];
    const bool freed_in_backward = freed_in != nullptr && *freed_in == Phase::kBackward;
    const bool outlasts_steps = StepsSoFar(site.process) > life.steps_before + 1;
    if (life.born_in == Phase::kBackward && !life.gets_labels && !freed_in_backward) {
      kind.holder = Holder::kGradients;
    } else if (life.born_in == Phase::kBackward || !site.module.empty() || freed_in_backward) {
      if (outlasts_steps) return;  // As a cache does that a module makes in its first call.
      kind.holder = Holder::kActivations;
      // Autocast's copy of a weight is the same for any batch.
      if (!half_weights_.contains(WeightKey(kind.site, life.bytes)))
        kind.traits |= kScalesWithBatch;
      if (site.layer_size == 0 || life.born_in == Phase::kBackward || !freed_in_backward) return;
      kind.traits |= kRecomputable;
      layers_.insert(site.layer());
    } else if (site.in_closure) {
      return;
    } else if (life.born_in == Phase::kOptimizer && !site.makes_state && EndsWithStep(life, site)) {
      kind.traits |= kOptimizerScratch;
    } else if (life.born_in == Phase::kOptimizer || site.in_optimizer) {
      kind.holder = Holder::kOptimizerState;
    }
  }

  bool EndsWithStep(const Life& life, const BlockSite& site) {
    const Thread& thread = threads_[{site.process, life.thread}];
    return (thread.phase == Phase::kOptimizer && thread.step == life.steps_before) ||
           cut_steps_.contains({site.process, life.steps_before});
  }

  BlockSites& sites_;
  TensorKinds found_;
  store::LiveBlocks<Life> live_;
  KeyMap<2, Thread> threads_;
  tsl::robin_set<Key<2>, KeyHash, KeyEqual> half_weights_, cut_steps_;
  tsl::robin_set<std::string_view> layers_;
};

}  // namespace

TensorKinds FindTensorKinds(const store::Trace& trace, BlockSites& sites) {
  KindFinder finder(sites);
  ForEachMemoryEvent(trace, [&](int64_t, const MemoryEvent& event) {
    std::visit([&](const auto& row) { finder.Add(row); }, event);
    return true;
  });
  return finder.Finish();
}

}  // namespace wg::model
