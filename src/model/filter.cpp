#include "model/filter.h"

#include <array>

namespace wg::model {

FilterKinds Filter::kinds() const {
  return (from_ns != store::kNull || to_ns != store::kNull ? kByTime : 0) |
         (processes.empty() && pids.empty() && ranks.empty() ? 0 : kByProcess) |
         (devices.empty() ? 0 : kByDevice) | (streams.empty() ? 0 : kByStream) |
         (kernels.empty() ? 0 : kByKernel) |
         (ranges.empty() && in_range.empty() && !in_no_range ? 0 : kByRange);
}

std::string Describe(FilterKinds kinds) {
  std::string text;
  for (const char* name : std::array{"time", "process", "device", "stream", "kernel", "range"}) {
    if ((kinds & 1) != 0) text.append(text.empty() ? "" : kinds == 1 ? " or " : ", ").append(name);
    kinds >>= 1;
  }
  return text;
}

}  // namespace wg::model
