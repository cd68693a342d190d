#include "analysis/totals/kernel_totals.h"

#include "base/key_map.h"

namespace wg::analysis {
namespace {

constexpr size_t kMaxNameBytes = 8 << 20;
constexpr std::string_view kOthers = "(other kernels)";

}  // namespace

void KernelTotals::Add(const store::KernelRow& row) {
  const std::string_view name = row.name.view;
  Total*& total =
      recent_[KeyHash()(Key<1>{reinterpret_cast<intptr_t>(name.data())}) % recent_.size()];
  if (total == nullptr || total->name != name) total = &Find(name);

  const int64_t duration_ns = Elapsed(row.start_ns, row.end_ns);
  total->Add(duration_ns);
  AddTo(total->waited_ns, row.waited_ns);
  if (duration_ns == kNull && row.untimed == "unfinished") {
    ++total->unfinished;
    total->first_unfinished_ns =
        std::min(total->first_unfinished_ns, OrElse(row.call_start_ns, kNever));
  }
}

KernelTotals::Total& KernelTotals::Find(std::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return *found->second;
  if (name_bytes_ > kMaxNameBytes && name != kOthers) return Find(kOthers);
  name_bytes_ += name.size() + sizeof(Total);
  Total& total = totals_.emplace_back(Total{{}, std::string(name)});
  by_name_[total.name] = &total;
  return total;
}

}  // namespace wg::analysis
