#include "model/ranges/range_paths.h"

#include <tsl/robin_set.h>

#include <ranges>
#include <set>

#include "model/ranges/range_sweep.h"

namespace wg::model {
namespace {

constexpr size_t kMaxDepth = 64;

class PathSweep : public RangeSweep {
 public:
  using Visit = std::function<void(const Work&, std::span<const uint32_t>)>;
  explicit PathSweep(Visit visit) : visit_(std::move(visit)) {}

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

  Visit visit_;
  KeyMap<2, std::multiset<Key<3>>> open_;
  std::vector<uint32_t> names_;
};

struct PathHash {
  size_t operator()(uint32_t path) const {
    const std::span<const uint32_t> names = (*paths)[path];
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(names.data()), names.size_bytes()});
  }
  const RangePaths* paths;
};

struct SamePath {
  bool operator()(uint32_t a, uint32_t b) const {
    return std::ranges::equal((*paths)[a], (*paths)[b]);
  }
  const RangePaths* paths;
};

}  // namespace

RangePaths::RangePaths(const Selection& selection,
                       const std::function<void(const Work&, uint32_t)>& visit) {
  constexpr bool kStoreHashes = true;
  tsl::robin_set<uint32_t, PathHash, SamePath, std::allocator<uint32_t>, kStoreHashes> known(
      0, PathHash{this}, SamePath{this});
  PathSweep sweep([&](const Work& work, std::span<const uint32_t> names) {
    const size_t names_before = names_.size();
    Append(names);
    const auto [path, is_new] = known.insert(paths_.size() - 1);
    if (!is_new) {
      paths_.pop_back();
      names_.resize(names_before);
    }
    visit(work, *path);
  });
  sweep.Run(selection.Without(kByTime), selection);
}

// A path often begins as the last one ends, and then the two share those names.
void RangePaths::Append(std::span<const uint32_t> names) {
  size_t shared = std::min(names.size(), names_.size());
  while (!std::ranges::equal(std::span(names_).last(shared), names.first(shared))) --shared;
  paths_.push_back({names_.size() - shared, names.size()});
  std::ranges::copy(names.subspan(shared), std::back_inserter(names_));
}

}  // namespace wg::model
