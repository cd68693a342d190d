// A made-up trace that grows along chosen axes, to find what costs more than its share. Each launch
// has a call, a kernel and a range around the call, and every tenth is followed by a sync.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/row_sink.h"

namespace wg::generate {

struct StretchOptions {
  int64_t launches = 0;
  // Any of:
  //   procs, threads, streams  one for every ten launches
  //   knames, rnames           a name of its own for each kernel, or each range
  //   async                    `open` requests in flight, whose ranges cross each other
  //   depth                    twice `open` ranges, one inside another
  //   handover                 each launch's range is closed by another thread
  //   backward                 the launches are made by an autograd thread, for the ranges' thread
  //   day                      the launches are spread over 24 hours
  std::vector<std::string> axes;
  int64_t open = 2000;
};

// Throws a UsageError for an unknown axis.
void GenerateStretched(const StretchOptions& options, store::RowSink& sink);

}  // namespace wg::generate
