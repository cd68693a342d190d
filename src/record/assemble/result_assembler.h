#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "nvidia/occupancy.h"
#include "record/assemble/correlations.h"
#include "record/assemble/cost_estimate.h"
#include "record/assemble/device_clocks.h"
#include "record/assemble/pending_calls.h"
#include "record/stacks/origin_assembler.h"

namespace wg::record {

// Turns what a device did into rows: joined to the call that caused it, on the trace's clock, and
// with impossible times taken out.
class ResultAssembler {
 public:
  ResultAssembler(ProcessScope& scope, Correlations& correlations, PendingCalls& pending,
                  CostEstimate& cost, OriginAssembler& origins)
      : scope_(scope),
        correlations_(correlations),
        pending_(pending),
        cost_(cost),
        origins_(origins) {}

  void On(const wire::Kernel& kernel, const LaneNames& names);
  void On(const wire::Copy& copy);
  void On(const wire::Memset& memset);
  void On(const wire::Graph& graph);
  void On(const wire::Allocation& allocation);
  void On(const wire::Overhead& overhead);
  void On(const wire::Migration& migration);
  void On(const wire::DeviceClock& reading) { clocks_.Add(reading); }

 private:
  struct Span {
    int64_t start_ns;
    int64_t end_ns;
  };

  // Fills the columns that all work has. False if the work is outside every capture window.
  template <class Row>
  bool Place(const wire::Work& work, uint32_t node, PendingCall* call, Row& row);
  template <class Row>
  void Write(const wire::Work& work, uint32_t node, Row row);
  bool Accept(PendingCall* call);
  std::optional<Span> TimesOf(const wire::Work& work) const;
  std::optional<Span> HostTimes(uint64_t start_ticks, uint64_t end_ticks) const;
  void DescribeLaunch(const wire::Kernel& kernel, store::KernelRow& row);

  ProcessScope& scope_;
  Correlations& correlations_;
  PendingCalls& pending_;
  CostEstimate& cost_;
  OriginAssembler& origins_;
  DeviceClocks clocks_{scope_};
  std::map<std::pair<uint16_t, nvidia::BlockNeeds>, std::optional<nvidia::Occupancy>> occupancies_;
};

}  // namespace wg::record
