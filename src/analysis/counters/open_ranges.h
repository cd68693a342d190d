#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "analysis/model_names.h"
#include "model/ranges/range_sweep.h"

namespace wg::analysis {

// Which ranges each piece of work was launched in, for a reader that meets the work in another
// order than that of its calls. Names are text ids.
class OpenRanges {
 public:
  explicit OpenRanges(const Selection& selection);

  const std::vector<uint32_t>& Around(const Work& work) const;
  // How many ranges of that name hold work.
  int64_t CountWithWork(uint32_t name) const { return counts_.at(name); }

  // For SweepRanges.
  void Open(const SweptRange& range);
  void Close(const SweptRange& range);
  void Launch(const Work& work);

 private:
  using Names = std::vector<uint32_t>;
  struct OfName {
    int64_t open = 0;
    int64_t without_work = 0;  // Of those.
  };

  std::map<Key<2>, std::map<uint32_t, OfName>> open_;  // By process and thread.
  std::map<uint32_t, int64_t> counts_;
  std::set<Names> distinct_{Names()};
  // For each thread: from which call on it had which names open.
  std::map<Key<2>, std::vector<std::pair<int64_t, const Names*>>> changes_;
};

}  // namespace wg::analysis
