#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "model/call_stacks.h"
#include "support/traced.h"

namespace wg::test {

// "program.cpp:12" for the line of that file that has the comment "@mark".
inline std::string Marked(const std::string& path, const std::string& mark) {
  const std::string text = ReadFile(SourcePath(path));
  const size_t at = text.find("@" + mark + "\n");
  if (at == std::string::npos) throw std::logic_error("no mark " + mark);
  const auto before = std::string_view(text).substr(0, at);
  return path.substr(path.rfind('/') + 1) + ":" +
         std::to_string(std::ranges::count(before, '\n') + 1);
}

// A run with --stacks.
class Stacked : public Traced {
 public:
  explicit Stacked(const Command& command, const Command& options = {}, const RunOptions& how = {})
      : Traced(command, Command{"--stacks"} + options, how) {}

  // Innermost first.
  template <class Row>
  std::vector<std::string> Labels(const Row& row) const {
    std::vector<std::string> labels;
    for (const auto* frame : stacks.Frames(row.process, row.stack))
      labels.push_back(frame->Label());
    return labels;
  }
  template <class Row>
  std::string Where(const Row& row) const {
    const model::StackFrame* own = stacks.OwnFrame(row.process, row.stack);
    return own != nullptr ? own->Place() : "";
  }
  store::KernelRow Kernel(std::string_view name) const {
    return Named<store::KernelRow>(name).at(0);
  }
  // Of all kernels with that in their name, in the order of their calls.
  std::vector<std::string> Places(std::string_view name) const {
    auto kernels = Named<store::KernelRow>(name);
    std::ranges::stable_sort(kernels, {}, &store::KernelRow::call_start_ns);
    std::vector<std::string> places(kernels.size());
    std::ranges::transform(kernels, places.begin(), [&](const auto& row) { return Where(row); });
    return places;
  }
  // The states of the CPU samples that have a frame whose label holds `part`, with their times.
  std::map<std::string, int64_t> SampledIn(const std::string& part) const {
    std::map<std::string, int64_t> times;
    for (const auto& sample : All<store::CpuSampleRow>()) {
      if (testing::Value(Labels(sample), testing::Contains(testing::HasSubstr(part))))
        times[std::string(sample.state.view)] += sample.end_ns - sample.start_ns;
    }
    return times;
  }

  model::CallStacks stacks{trace};
};

}  // namespace wg::test
