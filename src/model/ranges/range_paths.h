// For a trace with no stacks, such as an imported one: the ranges that hold a piece of work make a
// path too, and a framework's own ranges make nearly the same one.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "model/work.h"

namespace wg::model {

// The different paths of a trace. Each is the names of up to 64 ranges, the innermost ones.
class RangePaths {
 public:
  // Visits all selected work, with the number of its path.
  RangePaths(const Selection& selection, const std::function<void(const Work&, uint32_t)>& visit);

  // Text ids, outermost first.
  std::span<const uint32_t> operator[](uint32_t path) const {
    return std::span(names_).subspan(paths_[path].first, paths_[path].count);
  }

 private:
  struct Place {
    uint64_t first : 56;
    uint64_t count : 8;
  };

  void Append(std::span<const uint32_t> names);

  std::vector<uint32_t> names_;
  std::vector<Place> paths_;
};

}  // namespace wg::model
