#include "analysis/advice/long_gaps.h"

#include <fmt/core.h>

#include <algorithm>

namespace wg::analysis::explain {

int64_t LongestFetchNs(const Model& model, const Process& process, const ApiCall& call) {
  const bool slow = process.typical.of_framework || model.places[call.place].file.ends_with(".py");
  return slow ? 2'500'000 : 20'000;
}

FlaggedCalls LongGaps(const AdviceContext& context, bool of_input) {
  constexpr float kSmallestBatchBytes = 1024;
  const Model& model = context.model;
  FlaggedCalls gaps(model);
  for (size_t index = 0; index < model.processes.size(); ++index) {
    const Process& process = model.processes[index];
    const auto uploads = [&](const NotableCall& notable) {
      const Task* copy = CopyAt(process, notable);
      return copy != nullptr && copy->kind == TaskKind::kUpload &&
             (copy->size >= kSmallestBatchBytes || copy->size == 0);
    };
    const auto end = process.notable_calls.end();
    auto upload = process.notable_calls.begin();
    for (auto notable = upload; notable != end; ++notable) {
      const ApiCall& call = process.calls[notable->call];
      const TimeSpan gap{call.start_ns - process.GapBefore(call), call.start_ns};
      if (gap.length_ns() <= process.typical.long_gap_ns || notable->kernels_before == 0 ||
          !process.threads[call.thread].uses_gpu || Overlap(gap, context.steady) == 0 ||
          process.unobserved->Within(gap) > 0) {
        continue;
      }
      upload = std::find_if(std::max(upload, notable), end, uploads);
      const GapPlace place = model.PlaceOfGap(process, call, gap.start_ns);
      const bool is_input = gap.length_ns() > LongestFetchNs(model, process, call) &&
                            ((upload != end && upload->kernels_before == notable->kernels_before) ||
                             Matches("*DataLoader*", model.places[place.seen].text));
      if (is_input == of_input) gaps.Add(index, *notable, place.id, gap);
    }
  }
  return gaps;
}

std::string DescribeGapPlace(const Model& model, const FlaggedCalls::FlaggedCall& gap,
                             Advice& advice) {
  const Process& process = model.processes[gap.process];
  const ApiCall& call = process.calls[gap.notable.call];
  advice.before_place = model.PlaceOfGap(process, call, gap.span.start_ns).follows;
  const Place& other =
      model.places[advice.before_place ? process.calls[call.after].place : call.place];
  std::string text;
  if (!advice.before_place && !advice.place.caller.empty()) {
    text = fmt::format(" That code is reached from {}.", advice.place.caller);
  }
  if (other.line == kNull || other.text == advice.place.text) return text;
  return fmt::format("{} The GPU call {} it is{}.", text, advice.before_place ? "before" : "after",
                     other.Phrase());
}

}  // namespace wg::analysis::explain
