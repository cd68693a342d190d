#include "model/ranges/range_paths.h"

#include <set>

#include "model/ranges/range_sweep.h"

namespace wg::model {
namespace {

constexpr ptrdiff_t kMaxDepth = 64;

class Paths {
 public:
  using Visit = std::function<void(const Work&, std::span<const uint32_t>)>;
  explicit Paths(const Visit& visit) : visit_(visit) {}

  void Open(const SweptRange& range) {
    open_[{range.process, range.thread}].insert(OrderOf(range));
  }
  void Close(const SweptRange& range) {
    auto& ranges = open_[{range.process, range.thread}];
    ranges.erase(ranges.find(OrderOf(range)));
  }

  void Launch(const Work& work) {
    names_.clear();
    for (const int64_t thread : {work.thread, kAnyThread}) {
      const auto& ranges = open_[{work.process, thread}];
      for (auto range = ranges.rbegin(); range != ranges.rend() && std::ssize(names_) < kMaxDepth;
           ++range)
        names_.push_back(static_cast<uint32_t>((*range)[2]));
    }
    std::ranges::reverse(names_);
    visit_(work, names_);
  }

 private:
  // Of two that begin together, the longer is the outer.
  static Key<3> OrderOf(const SweptRange& range) {
    return {range.time_ns, -range.end_ns, range.name};
  }

  const Visit& visit_;
  KeyMap<2, std::multiset<Key<3>>> open_;
  std::vector<uint32_t> names_;
};

}  // namespace

void ForEachRangePath(const Selection& selection, const Paths::Visit& visit) {
  Paths paths(visit);
  SweepRanges(selection.Without(kByTime), selection, paths);
}

}  // namespace wg::model
