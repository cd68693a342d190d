#include "cli/filter_options.h"

#include "base/error.h"
#include "base/values.h"

namespace wg::cli {
namespace {

void DeclareNumbers(Arguments& arguments, const std::string& name, std::vector<int64_t>& numbers,
                    const std::string& help) {
  const auto parse = [&numbers](const std::string& list) {
    for (size_t start = 0; start <= list.size();) {
      const size_t end = std::min(list.find(',', start), list.size());
      numbers.push_back(ParseCount(std::string_view(list).substr(start, end - start)));
      start = end + 1;
    }
  };
  arguments.Custom(name, "N,...", parse, help);
}

}  // namespace

void DeclareFilter(Arguments& arguments, model::Filter& filter, model::FilterKinds kinds) {
  arguments.Duration("--from", filter.from_ns, "Only from this time after the trace's start");
  arguments.Duration("--to", filter.to_ns, "Only up to this time after the trace's start");
  DeclareNumbers(arguments, "--process", filter.processes, "Only these, by the `process` column");
  DeclareNumbers(arguments, "--pid", filter.pids, "Only the processes with these ids");
  DeclareNumbers(arguments, "--rank", filter.ranks, "Only these ranks");
  if ((kinds & model::kByDevice) == 0) return;
  DeclareNumbers(arguments, "--device", filter.devices, "Only these devices");
  if ((kinds & (model::kByStream | model::kByKernel | model::kByRange)) == 0) return;
  DeclareNumbers(arguments, "--stream", filter.streams, "Only these streams");
  arguments.List("--kernel", "TEXT", filter.kernels,
                 "Only kernels whose name has this; * is any text");
  arguments.List("--range", "NAME", filter.ranges,
                 "Only inside ranges of this name; * is any text");
}

void CheckFilter(const model::Filter& filter) {
  if (filter.to_ns != store::kNull && filter.to_ns <= std::max<int64_t>(filter.from_ns, 0)) {
    throw UsageError("--to must be later than --from, which is 0 by default.");
  }
}

}  // namespace wg::cli
