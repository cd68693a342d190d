#include "analysis/totals/range_kernels.h"

#include <deque>

#include "model/ranges/name_sweep.h"
#include "store/spool.h"

namespace wg::analysis {
namespace {

// The latest launches of one series. It sums any last part of them by kernel, in a time that
// depends on how many different kernels there are rather than on the part's length.
class LaunchLog {
 public:
  void Add(uint32_t kernel, int64_t duration_ns) { launches_.push_back({kernel, duration_ns}); }
  size_t size() const { return launches_.size(); }
  void Clear() {
    launches_.clear();
    if (std::exchange(indexed_, 0) > 0) by_kernel_ = decltype(by_kernel_)();
  }

  // Calls `add(kernel, WorkSum)`, perhaps several times for one kernel.
  void SumFrom(size_t first, const auto& add) {
    constexpr size_t kShort = 16;
    if (size() - first > kShort) IndexAll();
    if (size() - first <= std::max(kShort, by_kernel_.size())) {
      for (const Launched& launch : std::span(launches_).subspan(first)) {
        WorkSum sum;
        sum.Add(launch.duration_ns);
        add(launch.kernel, sum);
      }
      return;
    }
    for (const auto& [kernel, totals] : by_kernel_) {
      const auto inside = std::ranges::lower_bound(totals, first, {}, &TotalSoFar::place);
      if (inside == totals.end()) continue;
      const TotalSoFar before = inside == totals.begin() ? TotalSoFar() : inside[-1];
      const int64_t timed = totals.back().timed - before.timed;
      add(kernel[0], WorkSum{timed, totals.end() - inside - timed,
                             timed == 0 ? kNull : Clamped(totals.back().ns - before.ns)});
    }
  }

 private:
  struct Launched {
    uint32_t kernel;
    int64_t duration_ns;
  };
  // Of one kernel, up to and including its launch at `place`.
  struct TotalSoFar {
    size_t place = 0;
    int64_t timed = 0;
    WideSum ns = 0;
  };

  void IndexAll() {
    for (; indexed_ < size(); ++indexed_) {
      const auto [kernel, duration_ns] = launches_[indexed_];
      std::vector<TotalSoFar>& totals = by_kernel_[{kernel}];
      const TotalSoFar last = totals.empty() ? TotalSoFar() : totals.back();
      totals.push_back(
          {indexed_, last.timed + (duration_ns != kNull), last.ns + OrElse(duration_ns, 0)});
    }
  }

  std::vector<Launched> launches_;
  size_t indexed_ = 0;
  KeyMap<1, std::vector<TotalSoFar>> by_kernel_;
};

// Until they are visited, sums have in `range` its place among the wanted ones.
struct ByPlaceAndKernel {
  uint64_t operator()(const KernelInRange& one) const {
    return uint64_t{one.range} << 32 | one.kernel;
  }
};

class KernelSums : public NameSweep {
 public:
  KernelSums(size_t text_count, std::span<const uint32_t> ranges)
      : places_(text_count + 1, kUnwanted) {
    for (uint32_t place = 0; place < ranges.size(); ++place) PlaceOf(ranges[place]) = place;
  }

  void SetAside() {
    for (const auto& [key, sum] : recent_) {
      parts.Add({static_cast<uint32_t>(key[0]), static_cast<uint32_t>(key[1]), sum});
    }
    recent_.clear();
  }

  // One sum may be in several parts.
  store::Spool<KernelInRange, ByPlaceAndKernel> parts;

 private:
  static constexpr uint32_t kUnwanted = UINT32_MAX;
  static constexpr size_t kMostRecent = 260'000;

  struct Holders {
    LaunchLog log;
    KeyMap<1, size_t> first_launches;  // In the log, for each range that has entered, by its place.
  };

  void Launch(const Work& work, const WorkMoments& moments) override {
    if (work.table == store::TableId::kernels) NameSweep::Launch(work, moments);
  }

  void Enter(size_t series, uint32_t name) override {
    if (PlaceOf(name) == kUnwanted) return;
    if (series >= holders_.size()) holders_.resize(series + 1);
    holders_[series].first_launches[{PlaceOf(name)}] = holders_[series].log.size();
  }

  void Leave(size_t series, uint32_t name) override {
    if (PlaceOf(name) == kUnwanted) return;
    auto& [log, first_launches] = holders_[series];
    Charge(PlaceOf(name), log, first_launches.at({PlaceOf(name)}));
    first_launches.erase({PlaceOf(name)});
    if (first_launches.empty()) log.Clear();
  }

  void Add(size_t series, const Work& work) override {
    if (series >= holders_.size() || holders_[series].first_launches.empty()) return;
    auto& [log, first_launches] = holders_[series];
    log.Add(work.name, work.duration_ns());
    // Starting anew takes a step for each open range, so the log grows with their number.
    if (log.size() < 1024 + 16 * first_launches.bucket_count()) return;
    for (auto range = first_launches.begin(); range != first_launches.end(); ++range) {
      Charge(range->first[0], log, std::exchange(range.value(), 0));
    }
    log.Clear();
  }

  void Charge(int64_t place, LaunchLog& log, size_t first) {
    log.SumFrom(first, [&](int64_t kernel, const WorkSum& sum) {
      if (recent_.size() == kMostRecent) SetAside();
      recent_[{place, kernel}].Merge(sum);
    });
  }

  uint32_t& PlaceOf(uint32_t name) { return places_[std::min<size_t>(name, places_.size() - 1)]; }

  std::vector<uint32_t> places_;  // By text id, and last that of kNoRange.
  std::deque<Holders> holders_;   // By series.
  KeyMap<2, WorkSum> recent_;     // By place and kernel.
};

}  // namespace

bool ForEachRangesKernels(const Selection& of_ranges, const Selection& of_work,
                          std::span<const uint32_t> ranges,
                          const std::function<bool(std::span<KernelInRange>)>& visit) {
  KernelSums sweep(of_work.trace().text_count(), ranges);
  sweep.Run(of_ranges, of_work);
  sweep.SetAside();
  std::vector<KernelInRange> sums;
  for (decltype(sweep.parts)::Reader parts(sweep.parts); parts.Peek() != nullptr; sums.clear()) {
    const uint32_t place = parts.Peek()->range;
    for (; parts.Peek() != nullptr && parts.Peek()->range == place; parts.Pop()) {
      const KernelInRange& part = *parts.Peek();
      if (sums.empty() || sums.back().kernel != part.kernel) {
        sums.push_back({ranges[place], part.kernel});
      }
      sums.back().sum.Merge(part.sum);
    }
    if (!visit(sums)) return false;
  }
  return true;
}

}  // namespace wg::analysis
