// Where a late rank's extra time goes, and how a replay takes it away.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/ranks/late_ranks.h"
#include "model/replay/plans.h"

namespace wg::model {

struct Excess {
  const LateRank* rank;
  // What remains of a call's or task's time, by its kind, if the rank were like its peers.
  KeyMap<2, double> factors;
  PlaceId place = kNowhere;  // That has most of it; nowhere if it is spread out.
  bool before_place = false;
  double place_share = 0;
  double slowdown = 1;     // Its own time over the usual one.
  uint32_t kernel = 0;     // The name of the one with most of it.
  bool same_work = false;  // The GPU runs the same launches as its peers do.
  TimeSpan example;
  int64_t device = kNull, usual_device = kNull;
  std::vector<std::pair<uint32_t, uint32_t>>
      gaps;  // The calls after the long ones, with their processes.
};

Excess ExcessOf(const Model& model, const OwnTimes& times, const LateRank& rank);

// The change that makes some ranks like their peers.
class RemoveExcess {
 public:
  // By the process's number.
  using Excesses = std::map<int64_t, const Excess*>;

  RemoveExcess(const Model& model, const Excesses& excesses) : model_(model), excesses_(excesses) {}

  void Begin(size_t process);
  void EditCall(uint32_t index, const ApiCall& call, CallPlan& plan);
  void EditTask(uint32_t index, const Task& task, TaskPlan& plan);

 private:
  double FactorOf(const Key<2>& kind) const;

  const Model& model_;
  const Excesses& excesses_;
  const Process* process_ = nullptr;
  const Excess* excess_ = nullptr;
  std::span<const LateRank::Comparison> legs_;  // Those still to come.
  uint32_t next_task_ = 0;
};

}  // namespace wg::model
