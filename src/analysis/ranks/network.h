#pragma once

#include <cstdint>
#include <span>

#include "analysis/model_names.h"
#include "model/job/model.h"
#include "model/replay/plans.h"

namespace wg::analysis::explain {

// The change to another network. Waiting for other ranks is no part of a transfer.
class ChangeNetwork {
 public:
  // With a bus bandwidth, transfers of a known size take the time that follows from it. Otherwise
  // all get `speedup` times as fast.
  ChangeNetwork(const Model& model, double speedup, double bytes_per_second = 0)
      : model_(model), speedup_(speedup), bytes_per_second_(bytes_per_second) {}

  void Begin(size_t process) {
    tasks_ = model_.processes[process].task_links;
    calls_ = model_.processes[process].call_links;
  }
  void EditCall(uint32_t index, const ApiCall&, CallPlan& plan) {
    Edit(calls_, index, plan.own_ns);
  }
  void EditTask(uint32_t index, const Task&, TaskPlan& plan) {
    Edit(tasks_, index, plan.duration_ns);
  }

 private:
  void Edit(std::span<const RankLink>& links, uint32_t index, int64_t& time_ns) const {
    // What a collective takes however small it is.
    constexpr double kLatencyNs = 10'000, kLongestNs = 1e17;
    while (!links.empty() && links[0].index < index) links = links.subspan(1);
    if (links.empty() || links[0].index != index) return;
    const int64_t transfer_ns = std::min(links[0].transfer_ns, time_ns);
    auto new_ns = static_cast<double>(transfer_ns) / speedup_;
    if (bytes_per_second_ > 0 && links[0].bus_bytes > 0)
      new_ns = std::max(std::min(new_ns, kLatencyNs), links[0].bus_bytes / bytes_per_second_ * 1e9);
    time_ns += static_cast<int64_t>(std::min(new_ns, kLongestNs)) - transfer_ns;
  }

  const Model& model_;
  double speedup_, bytes_per_second_;
  std::span<const RankLink> tasks_, calls_;
};

}  // namespace wg::analysis::explain
