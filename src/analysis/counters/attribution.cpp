#include "analysis/counters/attribution.h"

#include <list>
#include <map>

namespace wg::analysis {
namespace {

using store::SampleRow;

// Kernels that follow each other may overlap by a little without blurring each other.
constexpr int64_t kOverlapDivisor = 20;

// A rate, or a share of elapsed time, is thinned by idle time. A ratio is not.
bool IsFlow(std::string_view name) {
  return name.ends_with(".per_second") || name.ends_with("_elapsed");
}

// One series' part in one piece of work. Amounts are values times nanoseconds.
struct Share {
  double Mean(bool is_flow, double duration_ns) const {
    if (!is_flow) return inside / inside_ns;
    // A sample that it shares with a neighbour is split by time only if nothing better is known:
    // the two may differ widely, and its own whole samples tell its rate.
    const double edges =
        inside_ns > 0 ? std::min(edges_whole, inside / inside_ns * edges_ns) : edges_by_time;
    return known ? (inside + alone + edges) / duration_ns : store::kNullReal;
  }

  bool known = false;
  double inside = 0, inside_ns = 0;
  double alone = 0;  // Of samples that reach past it into idle time.
  double edges_by_time = 0, edges_whole = 0, edges_ns = 0;
};

struct Running {
  Work work;
  bool selected;
  int64_t covered_ns = 0;
  int64_t overlapped_ns = 0;
  bool shared = false;
  std::vector<Share> shares;
};

class Device {
 public:
  explicit Device(const std::function<void(const SampledWork&)>& visit) : visit_(visit) {}

  void Admit(const Work& work, bool selected) {
    Running& added = running_.emplace_back(Running{work, selected});
    if (latest_ != nullptr && latest_->work.end_ns > work.start_ns) {
      const int64_t both_ns = std::min(latest_->work.end_ns, work.end_ns) - work.start_ns;
      AddTo(latest_->overlapped_ns, both_ns);
      added.overlapped_ns = both_ns;
    }
    if (latest_ == nullptr || work.end_ns > latest_->work.end_ns) latest_ = &added;
    if (!frame.sampled()) Retire(work.start_ns);
  }

  void ShareOut() {
    const auto overlap_ns = [&](const Running& one) {
      return std::max<int64_t>(
          0, std::min(one.work.end_ns, frame.end_ns) - std::max(one.work.start_ns, frame.start_ns));
    };
    double all_ns = 0;
    for (const Running& one : running_) all_ns += static_cast<double>(overlap_ns(one));
    if (all_ns > 0 && frame.sampled()) {
      for (Running& one : running_) {
        if (one.selected && overlap_ns(one) > 0) Charge(one, overlap_ns(one), all_ns);
      }
    }
    Retire(frame.end_ns);
  }

  void Retire(int64_t until_ns) {
    running_.remove_if([&](const Running& one) {
      if (one.work.end_ns > until_ns) return false;
      if (one.selected) Finish(one);
      if (&one == latest_) latest_ = nullptr;
      return true;
    });
  }

  Frame frame;
  bool shared = false;

 private:
  void Charge(Running& one, int64_t overlap_ns, double all_ns) {
    const size_t count = frame.series.size();
    while (flows_.size() < count) flows_.push_back(IsFlow(frame.series[flows_.size()].name));
    one.shares.resize(count);
    one.covered_ns += overlap_ns;
    one.shared |= shared;
    const auto own_ns = static_cast<double>(overlap_ns);
    for (size_t i = 0; i < count; ++i) {
      const double value = frame.series[i].value;
      if (std::isnan(value)) continue;
      Share& share = one.shares[i];
      share.known = true;
      const double amount = value * static_cast<double>(frame.length_ns());
      if (!flows_[i] || overlap_ns == frame.length_ns()) {
        share.inside += flows_[i] ? amount * own_ns / all_ns : value * own_ns;
        share.inside_ns += own_ns;
      } else if (own_ns == all_ns) {
        share.alone += amount;
      } else {
        share.edges_by_time += amount * own_ns / all_ns;
        share.edges_whole += amount;
        share.edges_ns += own_ns;
      }
    }
  }

  void Finish(const Running& one) {
    const int64_t duration_ns = one.work.duration_ns();
    means_.clear();
    for (size_t i = 0; one.covered_ns == duration_ns && i < one.shares.size(); ++i) {
      const double mean = one.shares[i].Mean(flows_[i], static_cast<double>(duration_ns));
      means_.push_back(frame.series[i].unit == "percent" && mean > 100 ? 100 : mean);
    }
    visit_({one.work, std::span(frame.series).first(means_.size()), means_,
            duration_ns / 2 < frame.interval_ns, one.overlapped_ns > duration_ns / kOverlapDivisor,
            one.shared});
  }

  const std::function<void(const SampledWork&)>& visit_;
  std::list<Running> running_;
  Running* latest_ = nullptr;  // The one that ends last.
  std::vector<bool> flows_;    // By series.
  std::vector<double> means_;
};

bool Same(const Work& left, const Work& right) {
  const auto key = [](const Work& work) {
    return std::tie(work.start_ns, work.end_ns, work.call_start_ns, work.device, work.stream,
                    work.process, work.thread, work.name, work.table);
  };
  return key(left) == key(right);
}

}  // namespace

void AttributeSamples(const Selection& selection,
                      const std::function<void(const SampledWork&)>& visit) {
  const Selection whole = selection.Without(~kByDevice);
  TimeOrder<Work> all = WorkInOrder(whole, &Work::start_ns);
  std::optional<TimeOrder<Work>> chosen;  // In the same order.
  if (selection.kinds() != whole.kinds()) chosen.emplace(WorkInOrder(selection, &Work::start_ns));
  std::map<int64_t, Device> devices;
  const auto device = [&](int64_t number) -> Device& {
    return devices.try_emplace(number, visit).first->second;
  };
  const auto admit_before = [&](int64_t time_ns) {
    for (const Work* work = nullptr; (work = all.Peek()) && work->time_ns < time_ns; all.Pop()) {
      const bool selected = !chosen || (chosen->Peek() != nullptr && Same(*chosen->Peek(), *work));
      if (chosen && selected) chosen->Pop();
      if (work->duration_ns() != kNull) device(work->device).Admit(*work, selected);
    }
  };

  bool any = false;
  RowsInOrder<SampleRow>(whole, store::kAllColumns, &SampleRow::time_ns)
      .ForEach([&](const Timed<SampleRow>& timed) {
        const SampleRow& row = timed.row;
        if (row.source == "nvml" && row.name == "other_processes") {
          device(row.device).shared = row.value > 0;
        }
        if (!IsCounter(row)) return;
        any = true;
        admit_before(row.time_ns);
        Device& own = device(row.device);
        own.frame.Add(row, [&](const Frame&) { own.ShareOut(); });
      });
  if (!any) return;
  for (auto& [number, one] : devices) {
    for (Frame::Series& series : one.frame.series) series.value = store::kNullReal;
  }
  admit_before(kNever);
  for (auto& [number, one] : devices) one.Retire(kNever);
}

}  // namespace wg::analysis
