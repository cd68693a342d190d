#include "model/ranges/range_paths.h"

#include <ranges>
#include <set>

#include "model/ranges/range_sweep.h"

namespace wg::model {
namespace {

constexpr size_t kMaxDepth = 64;

class Paths : public RangeSweep {
 public:
  using Visit = std::function<void(const Work&, std::span<const uint32_t>)>;
  explicit Paths(const Visit& visit) : visit_(visit) {}

 private:
  void Open(const HostRange& range) override {
    open_[{range.process, range.thread}].insert(OrderOf(range));
  }
  void Close(const HostRange& range) override {
    auto& ranges = open_[{range.process, range.thread}];
    ranges.erase(ranges.find(OrderOf(range)));
  }

  void Launch(const Work& work, const WorkMoments& moments) override {
    names_.clear();
    moments.launch.ForEachThread([&](int64_t thread) {
      for (const Key<3>& range :
           open_[{work.process, thread}] | std::views::reverse | std::views::take(kMaxDepth)) {
        names_.push_back(static_cast<uint32_t>(range[2]));
      }
    });
    std::ranges::reverse(names_);
    // The ranges of a capture go inside those of the replay, unless they repeat them.
    const auto of_launch = std::ssize(names_);
    for (const RangeIndex::Entry* range : CapturedIn(moments) | std::views::reverse) {
      if (std::count(names_.begin(), names_.begin() + of_launch, range->name) == 0) {
        names_.push_back(range->name);
      }
    }
    visit_(work, std::span(names_).last(std::min(names_.size(), kMaxDepth)));
  }

  // Of two that begin together, the longer is the outer.
  static Key<3> OrderOf(const HostRange& range) {
    return {range.time_ns, -range.end_ns, range.name};
  }

  const Visit& visit_;
  KeyMap<2, std::multiset<Key<3>>> open_;
  std::vector<uint32_t> names_;
};

}  // namespace

void ForEachRangePath(const Selection& selection, const Paths::Visit& visit) {
  Paths(visit).Run(selection.Without(kByTime), selection);
}

}  // namespace wg::model
