#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <variant>

#include "record/assemble/conditional_launches.h"
#include "record/assemble/correlations.h"
#include "record/assemble/cost_estimate.h"
#include "record/assemble/device_launches.h"
#include "record/assemble/pending_calls.h"
#include "record/devices/device_clocks.h"
#include "record/devices/launch_shape.h"
#include "record/memory/pool_sizes.h"
#include "record/stacks/origin_assembler.h"
#include "wire/memory_records.h"

namespace wg::record {

// Turns what a device did into rows: joined to the call that caused it, on the trace's clock, and
// with impossible times taken out.
class ResultAssembler {
 public:
  ResultAssembler(ProcessScope& scope, Correlations& correlations, PendingCalls& pending,
                  ConditionalLaunches& conditionals, CostEstimate& cost, OriginAssembler& origins)
      : scope_(scope),
        correlations_(correlations),
        pending_(pending),
        conditionals_(conditionals),
        cost_(cost),
        origins_(origins) {}

  void On(const wire::Kernel& kernel, const LaneNames& names);
  void On(const wire::Copy& copy);
  void On(const wire::Memset& memset);
  void On(const wire::Graph& graph);
  void On(const wire::EndMark& mark);
  void On(const wire::Allocation& allocation);
  void On(const wire::PoolSize& size);
  void On(const wire::Overhead& overhead);
  void On(const wire::Migration& migration);
  void On(const wire::DeviceClock& reading) { clocks_.Add(reading); }

  void Checkpoint();
  void Finish();

 private:
  struct Span {
    int64_t start_ns = 0;
    int64_t end_ns = 0;
  };
  // What is known of a result besides its own fields.
  struct Cause {
    int64_t correlation;
    PendingCall* call;  // Or null.
    const Name* kernel;
    bool may_launch_more = false;
  };
  // Work in the body of a conditional node, which waits to learn which launch it is of.
  struct Body {
    std::variant<wire::Kernel, wire::Copy, wire::Memset, wire::Graph> result;
    const Name* name;
    int64_t arrived_ns;
  };

  template <class Result>
  void Tie(const Result& result, const Name* name);
  void TieBodies(int64_t give_up_before_ns);
  void Write(const wire::Kernel& kernel, Cause cause);
  void Write(const wire::Copy& copy, Cause cause);
  void Write(const wire::Memset& memset, Cause cause);
  void Write(const wire::Graph& graph, Cause cause);

  // Fills the columns that all work has. False if the work is outside every capture window.
  template <class Row>
  bool Place(const wire::Work& work, uint32_t node, const Cause& cause, Row& row);
  template <class Row>
  void WriteRow(const wire::Work& work, uint32_t node, const Cause& cause, Row row);
  bool Accept(PendingCall* call);
  std::optional<Span> TimesOf(const wire::Work& work) const;
  std::optional<Span> HostTimes(uint64_t start_ticks, uint64_t end_ticks) const;
  void NoteWait(uint32_t stream, store::KernelRow& row);

  ProcessScope& scope_;
  Correlations& correlations_;
  PendingCalls& pending_;
  ConditionalLaunches& conditionals_;
  CostEstimate& cost_;
  OriginAssembler& origins_;
  DeviceClocks clocks_{scope_};
  LaunchShapes shapes_{scope_};
  DeviceLaunches device_launches_{scope_};
  PoolSizes pools_{scope_};
  std::deque<Body> bodies_;
  std::unordered_map<uint32_t, Span> last_kernels_;  // By stream.
};

}  // namespace wg::record
