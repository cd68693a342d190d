// Where blocks of memory were allocated. A recording has a stack and an operator with each. In an
// imported file they come from the ranges that were open.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/operators/sites.h"
#include "model/time_order.h"

namespace wg::model {

struct BlockSite {
  int64_t process = kNull;
  std::string where;  // The user's own line; else a function, an operator or a call.
  std::string_view file;
  int64_t line = kNull;
  std::string_view op;  // Or the CUDA call.
  std::string module;
  // The repeated layer, such as "Net.layers.3", if `module` is a part of one.
  std::string_view layer() const { return std::string_view(module).substr(0, layer_size); }
  size_t layer_size = 0;
  bool in_closure = false;    // That an optimizer calls, to run the model.
  bool in_optimizer = false;  // In PyTorch's own optimizers, also outside their steps.
  bool makes_state = false;   // In the function with which they make their state.
  bool builds_model = false;  // It makes, loads or moves modules.
};

enum class Phase : uint8_t { kOther, kBackward, kOptimizer };

// Numbers them as they are met. The trace must outlive it.
class BlockSites {
 public:
  explicit BlockSites(const store::Trace& trace);

  // For the rows in order of time, once each. A free has only a phase.
  std::pair<uint32_t, Phase> Place(const store::TensorEventRow& row);
  uint32_t OfStack(int64_t process, int64_t stack, const store::Text& op);
  uint32_t OfEarlierTensors(int64_t process);
  // The same site for a parameter of that module.
  uint32_t InModule(uint32_t site, const store::Text& module);

  const BlockSite& operator[](uint32_t site) const { return sites_[site]; }

 private:
  std::pair<uint32_t, Phase> PlaceByRanges(const store::TensorEventRow& row);
  uint32_t Add(BlockSite site);

  Sites launch_sites_;  // For its stacks and modules.
  std::deque<BlockSite> sites_;
  KeyMap<3, uint32_t> by_stack_;
  KeyMap<2, uint32_t> by_module_;
  KeyMap<4, uint32_t> by_ranges_;
  std::optional<TimeOrder<Timed<store::RangeRow>>> ranges_;  // If the trace was imported.
  KeyMap<2, std::vector<store::RangeRow>> open_ranges_;      // By process and thread.
};

}  // namespace wg::model
