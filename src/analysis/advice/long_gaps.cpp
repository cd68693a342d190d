#include "analysis/advice/long_gaps.h"

#include <fmt/core.h>

#include <algorithm>

namespace wg::analysis::explain {

int64_t FetchNs(const Model& model, const Process& process, const Call& call) {
  const bool slow = process.pace.of_framework || model.places[call.place].file.ends_with(".py");
  return slow ? 2'500'000 : 20'000;
}

Suspects LongGaps(const Case& the_case, bool of_input) {
  constexpr float kSmallestBatchBytes = 1024;
  const Model& model = the_case.model;
  Suspects gaps(model);
  for (size_t index = 0; index < model.processes.size(); ++index) {
    const Process& process = model.processes[index];
    const auto uploads = [&](const Landmark& mark) {
      const Task* copy = CopyAt(process, mark);
      return copy != nullptr && copy->kind == TaskKind::kUpload &&
             (copy->size >= kSmallestBatchBytes || copy->size == 0);
    };
    const auto end = process.landmarks.end();
    auto upload = process.landmarks.begin();
    for (auto mark = upload; mark != end; ++mark) {
      const Call& call = process.calls[mark->call];
      const TimeSpan gap{call.start_ns - process.GapBefore(call), call.start_ns};
      if (gap.length_ns() <= process.pace.long_gap_ns || mark->kernels_before == 0 ||
          !process.threads[call.thread].drives || Overlap(gap, the_case.steady) == 0 ||
          process.unobserved.Within(gap) > 0) {
        continue;
      }
      upload = std::find_if(std::max(upload, mark), end, uploads);
      const GapPlace place = model.PlaceOfGap(process, call, gap.start_ns);
      const bool is_input = gap.length_ns() > FetchNs(model, process, call) &&
                            ((upload != end && upload->kernels_before == mark->kernels_before) ||
                             Matches("*DataLoader*", model.places[place.seen].text));
      if (is_input == of_input) gaps.Add(index, *mark, place.id, gap);
    }
  }
  return gaps;
}

std::string PlaceGap(const Model& model, const Suspects::Suspect& gap, Advice& advice) {
  const Process& process = model.processes[gap.process];
  const Call& call = process.calls[gap.mark.call];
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
