#include <map>
#include <tuple>

#include "analysis/views/views.h"
#include "model/ranges/inherited_ranges.h"
#include "model/ranges/range_sweep.h"

namespace wg::analysis {
namespace {

struct Sum {
  int64_t calls = 0;
  int64_t untimed = 0;
  int64_t total_ns = kNull;
};

class KernelsByName {
 public:
  static constexpr int64_t kNoRange = -1;

  void Open(const SweptRange& range) { ++open_[{range.process, range.thread}][range.name]; }
  void Close(const SweptRange& range) {
    Names& names = open_[{range.process, range.thread}];
    if (--names[range.name] == 0) names.erase(range.name);
  }

  void Launch(const Work& work) {
    if (work.table != store::TableId::kernels) return;
    const Names& own = OpenOn({work.process, work.thread});
    const Names& shared = OpenOn({work.process, kAnyThread});
    for (const auto& [name, count] : own) Charge(name, work);
    for (const auto& [name, count] : shared) {
      if (!own.contains(name)) Charge(name, work);
    }
    if (own.empty() && shared.empty()) Charge(kNoRange, work);
  }

  // After every launch.
  void Inherit(const Heir& heir) {
    if (heir.work.table != store::TableId::kernels) return;
    for (const uint32_t name : heir.inherited) Charge(name, heir.work);
    if (heir.has_own) return;
    Sum& outside = sums[{kNoRange, heir.work.name}];
    const int64_t duration_ns = heir.work.duration_ns();
    --(duration_ns == kNull ? outside.untimed : outside.calls);
    if (duration_ns != kNull) AddTo(outside.total_ns, -duration_ns);
    if (outside.calls == 0) outside.total_ns = kNull;
    if (outside.calls + outside.untimed == 0) sums.erase({kNoRange, heir.work.name});
  }

  KeyMap<2, Sum> sums;  // By the names of range and kernel.

 private:
  using Names = std::map<uint32_t, int64_t>;  // How many ranges of each are open.

  const Names& OpenOn(const Key<2>& thread) const {
    const auto found = open_.find(thread);
    return found != open_.end() ? found->second : none_;
  }

  void Charge(int64_t range, const Work& work) {
    Sum& sum = sums[{range, work.name}];
    ++(work.duration_ns() == kNull ? sum.untimed : sum.calls);
    AddTo(sum.total_ns, work.duration_ns());
  }

  KeyMap<2, Names> open_;
  Names none_;
};

}  // namespace

Table KernelsByRangeView(const Selection& selection) {
  // A kernel in the window may have been launched in a range that closed before it.
  KernelsByName kernels;
  SweepRanges(selection.Without(kByTime), selection, kernels);
  ForEachHeir(selection.Without(kByTime), selection,
              [&](const Heir& heir) { kernels.Inherit(heir); });

  KeyMap<1, int64_t> range_ns;
  for (const auto& [key, sum] : kernels.sums) AddTo(range_ns[{key[0]}], sum.total_ns);
  const auto text = [&](int64_t id) {
    return id == KernelsByName::kNoRange ? store::Text() : selection.trace().text(id);
  };
  std::vector<std::pair<Key<2>, Sum>> rows(kernels.sums.begin(), kernels.sums.end());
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
