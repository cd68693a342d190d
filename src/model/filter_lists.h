// The lists of a Filter that users give by name, for the front ends that describe them.
#pragma once

#include <variant>

#include "model/filter.h"

namespace wg::model {

struct FilterList {
  using Numbers = std::vector<int64_t> Filter::*;
  using Texts = std::vector<std::string> Filter::*;

  const char* name;
  FilterKinds kind;
  std::variant<Numbers, Texts> field;
  const char* help;
  const char* value_name = "N,...";
};

inline constexpr FilterList kFilterLists[] = {
    {"process", kByProcess, &Filter::processes, "Only these, by the `process` column"},
    {"pid", kByProcess, &Filter::pids, "Only the processes with these ids"},
    {"rank", kByProcess, &Filter::ranks, "Only these ranks"},
    {"device", kByDevice, &Filter::devices, "Only these devices"},
    {"stream", kByStream, &Filter::streams, "Only these streams"},
    {"kernel", kByKernel, &Filter::kernels, "Only kernels whose name has this; * is any text",
     "TEXT"},
    {"range", kByRange, &Filter::ranges, "Only inside ranges of this name; * is any text", "NAME"},
};

}  // namespace wg::model
