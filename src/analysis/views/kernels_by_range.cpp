#include <map>
#include <set>
#include <tuple>

#include "analysis/views/views.h"
#include "model/ranges/name_sweep.h"

namespace wg::analysis {
namespace {

class KernelsByName : public NameSweep {
 public:
  KeyMap<2, WorkSum> sums;  // By the names of range and kernel.

 private:
  void Enter(size_t series, uint32_t name) override { names_[series].insert(name); }
  void Leave(size_t series, uint32_t name) override { names_[series].erase(name); }
  void Add(size_t series, const Work& work) override {
    if (work.table != store::TableId::kernels) return;
    for (const uint32_t range : names_[series]) sums[{range, work.name}].Add(work.duration_ns());
  }

  std::map<size_t, std::set<uint32_t>> names_;  // By series.
};

}  // namespace

Table KernelsByRangeView(const Selection& selection) {
  // A kernel in the window may have been launched in a range that closed before it.
  KernelsByName kernels;
  kernels.Run(selection.Without(kByTime), selection);

  KeyMap<1, int64_t> range_ns;
  for (const auto& [key, sum] : kernels.sums) AddTo(range_ns[{key[0]}], sum.total_ns);
  const auto text = [&](int64_t id) {
    return id == KernelsByName::kNoRange ? store::Text() : selection.trace().text(id);
  };
  std::vector<std::pair<Key<2>, WorkSum>> rows(kernels.sums.begin(), kernels.sums.end());
  std::ranges::sort(rows, {}, [&](const auto& row) {
    const auto& [key, sum] = row;
    return std::tuple(-range_ns.at({key[0]}), text(key[0]).view, -OrElse(sum.total_ns, 0),
                      text(key[1]).view);
  });

  Table table({{"range", Unit::kName},
               {"name", Unit::kName, Priority::kEssential},
               {"calls", Unit::kCount, Priority::kEssential},
               {"total_ns", Unit::kDuration, Priority::kEssential},
               {"mean_ns", Unit::kDuration},
               {"share", Unit::kShare},
               {"untimed", Unit::kCount, Priority::kUnlessZero}});
  for (const auto& [key, sum] : rows) {
    table.Add({text(key[0]), text(key[1]), sum.calls, sum.total_ns, Mean(sum.total_ns, sum.calls),
               Ratio(sum.total_ns, range_ns.at({key[0]})), sum.untimed});
  }
  return table;
}

}  // namespace wg::analysis
