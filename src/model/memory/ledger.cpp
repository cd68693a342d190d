#include "model/memory/ledger.h"

namespace wg::model {
namespace {

// With expandable segments a tensor lies in a region for each 20 MiB.
constexpr int kMostRegionsOfTensor = 1 << 13;

}  // namespace

void Ledger::Apply(const MemoryEvent& event, const std::function<void(int64_t)>& on_change) {
  std::visit(
      [&]<class Row>(const Row& row) {
        if constexpr (std::is_same_v<Row, store::ProcessRow>) {
          for (auto& [number, device] : devices_) {
            const auto account = device.accounts.find(row.process);
            if (account == device.accounts.end() || std::exchange(account->second.has_ended, true))
              continue;
            device.unrecorded.OnProcessEnd();
            on_change(number);
          }
        } else if constexpr (std::is_same_v<Row, store::OverheadRow>) {
          for (auto& [number, device] : devices_) {
            if (device.accounts.contains(row.process)) device.unrecorded.OnCodeLoad(row.end_ns);
          }
        } else if (const int64_t device = On(row); device != kNull) {
          on_change(device);
        }
      },
      event);
}

void Ledger::Advance(int64_t time_ns, const std::function<void(int64_t, int64_t)>& on_change) {
  const auto runs = [](const auto& account) { return !account.second.has_ended; };
  while (!due_.empty() && due_.top().first <= time_ns) {
    const auto [due_ns, number] = due_.top();
    due_.pop();
    Device& device = devices_[number];
    if (device.unrecorded.DueNs() == due_ns && device.unrecorded.CountSample() &&
        std::ranges::any_of(device.accounts, runs))
      on_change(number, due_ns);
  }
}

Ledger::Account& Ledger::AccountOf(int64_t device, int64_t process) {
  Device& of_device = devices_[device];
  const auto [account, is_new] = of_device.accounts.try_emplace(process);
  if (is_new) of_device.unrecorded.OnProcess(context_bytes_);
  return account->second;
}

// A segment that holds no tensor is cached, which is what remains of all that PyTorch has reserved.
void Ledger::Count(const Region& region, int64_t sign) {
  Balance& held = region.account->held;
  const int64_t bytes = region.block.bytes, free_bytes = region.free_bytes();
  if (region.is_pooled) region.account->pooled_bytes += sign * bytes;
  if (!region.is_segment) {
    held[region.block.holder] += sign * bytes;
  } else if (region.of_graphs || free_bytes < bytes) {
    held[region.of_graphs ? Holder::kGraphPools : Holder::kFragmented] += sign * free_bytes;
    held[Holder::kCached] -= sign * free_bytes;
  }
}

void Ledger::Count(const Tensor& tensor, int64_t block_bytes, int64_t sign) {
  Account& account = *tensor.account;
  const int64_t bytes = sign * tensor.block.bytes;
  account.block_bytes += sign * block_bytes;
  account.held[tensor.block.holder] += bytes;
  account.held[Holder::kFragmented] += sign * block_bytes - bytes;
  if ((tensor.traits & kScalesWithBatch) != 0) account.held.batch_bytes += bytes;
  if ((tensor.traits & kRecomputable) != 0) account.held.recomputable_bytes += bytes;
  if ((tensor.traits & kOptimizerScratch) != 0) account.held.scratch_bytes += bytes;
}

int64_t Ledger::On(const store::AllocationRow& row) {
  int64_t device = row.device, changed_bytes = PossibleSize(row.bytes);  // A free may not tell.
  live_regions_.End(row, [&](Regions::iterator ended, int64_t bytes) {
    const Region& region = ended->second;
    device = region.block.device;
    changed_bytes = std::max(changed_bytes, bytes);
    Count(region, -1);
    if (region.is_segment) region.account->reserved_bytes -= bytes;
    regions_.erase(ended);
  });
  // A pool whose size is recorded tells when the driver's figure changes.
  if (device != kNull && (row.pool.empty() || AccountOf(device, row.process).pool_bytes == 0))
    devices_[device].unrecorded.OnChange(row.time_ns, changed_bytes);
  if (row.operation != "allocate" || row.address == kNull || row.device == kNull) return device;
  // With its cache turned off, or with cudaMallocAsync, PyTorch makes an allocation for each
  // tensor.
  const bool has_tensors = kinds_.processes.contains(row.process);
  const Region region{.account = &AccountOf(row.device, row.process),
                      .block = {row.device, PossibleSize(row.bytes),
                                sites_.OfStack(row.process, row.stack, row.call),
                                has_tensors ? Holder::kLibraries : Holder::kBuffers},
                      .is_segment = has_tensors && row.allocator == "pytorch",
                      .is_pooled = !row.pool.empty()};
  Count(region, 1);
  if (region.is_segment) region.account->reserved_bytes += region.block.bytes;
  live_regions_.Begin(row, regions_.emplace(Key<2>{row.process, row.address}, region).first,
                      region.block.bytes);
  return row.device;
}

bool Ledger::Occupy(Key<2> address, int64_t bytes, int64_t sign, bool captured) {
  const WideSum start = address[1], end = start + bytes;
  auto each = regions_.upper_bound(address);
  if (each != regions_.begin() && std::prev(each)->first[0] == address[0]) --each;
  bool of_graphs = captured;
  for (int seen = 0; each != regions_.end() && each->first[0] == address[0] &&
                     each->first[1] < end && seen < kMostRegionsOfTensor;
       ++each, ++seen) {
    Region& region = each->second;
    const WideSum region_start = each->first[1];
    const WideSum shared =
        std::min(end, region_start + region.block.bytes) - std::max(start, region_start);
    if (shared <= 0) continue;
    Count(region, -1);
    if (!std::exchange(region.is_segment, true))
      region.account->reserved_bytes += region.block.bytes;
    of_graphs |= region.of_graphs |= captured;
    region.used_bytes += sign * Clamped(shared);
    Count(region, 1);
  }
  return of_graphs;
}

void Ledger::TakeTotals(Account& account, int64_t allocated_bytes, int64_t reserved_bytes) {
  account.has_tensors = true;
  if (reserved_bytes != kNull) account.reserved_bytes = PossibleSize(reserved_bytes);
  if (allocated_bytes != kNull) {
    account.held[Holder::kEarlierTensors] =
        PossibleSize(PossibleSize(allocated_bytes) - account.block_bytes);
  }
}

int64_t Ledger::On(const store::TensorEventRow& row) {
  if (row.operation == "label") return kNull;
  live_tensors_.End(row, [&](const Tensor& tensor, int64_t bytes) {
    Count(tensor, bytes, -1);
    Occupy(tensor.address, bytes, -1, false);
  });
  Account& account = AccountOf(row.device, row.process);
  if (row.operation == "allocate") {
    const TensorKind& kind = kinds_.of_allocations[next_allocation_++];
    const int64_t bytes = row.address != kNull ? PossibleSize(row.bytes) : 0;
    Tensor tensor{&account,
                  {row.device, std::min(PossibleSize(OrElse(row.requested_bytes, bytes)), bytes),
                   kind.site, kind.holder},
                  kind.traits,
                  {row.process, row.address}};
    const bool is_transient =
        kind.holder == Holder::kActivations || kind.holder == Holder::kOtherTensors;
    if (Occupy(tensor.address, bytes, 1, row.captured == 1) && is_transient)
      std::tie(tensor.block.holder, tensor.traits) = std::pair(Holder::kGraphPools, Traits{});
    Count(tensor, bytes, 1);
    live_tensors_.Begin(row, tensor, bytes);
  }
  TakeTotals(account, row.allocated_bytes, row.reserved_bytes);
  return row.device;
}

int64_t Ledger::On(const store::FailureRow& row) {
  if (row.allocator == "pytorch" && kinds_.processes.contains(row.process))
    TakeTotals(AccountOf(row.device, row.process), row.allocated_bytes, row.reserved_bytes);
  return row.device;
}

int64_t Ledger::On(const store::SampleRow& row) {
  if (row.device == kNull) return kNull;
  Device& device = devices_[row.device];
  const int64_t bytes = PossibleSize(static_cast<int64_t>(std::min(row.value, 1e18)));
  if (row.name == "pool_memory") {
    const int64_t change =
        bytes - std::exchange(AccountOf(row.device, row.process).pool_bytes, bytes);
    if (change != 0) device.unrecorded.OnChange(row.time_ns, change);
    return row.device;
  }
  if (row.name == "memory_of_others") {
    device.unrecorded.OnOthers(bytes);
  } else {
    const bool may_be_ending = std::ranges::any_of(device.accounts, [&](const auto& account) {
      const auto last = kinds_.last_change_ns.find(account.first);
      return !account.second.has_ended && last != kinds_.last_change_ns.end() &&
             last->second <= row.time_ns;
    });
    device.unrecorded.OnSample(row.time_ns, bytes,
                               BalanceOf(row.device).SumThrough(Holder::kCached), may_be_ending);
  }
  if (const int64_t due_ns = device.unrecorded.DueNs(); due_ns != kNever)
    due_.emplace(std::max(due_ns, row.time_ns), row.device);
  return kNull;
}

Balance Ledger::BalanceOf(int64_t device) const {
  Balance sum;
  const auto found = devices_.find(device);
  if (found == devices_.end()) return sum;
  for (const auto& [process, account] : found->second.accounts) {
    if (account.has_ended) continue;
    Balance held = account.held;
    const int64_t allocated_bytes = account.block_bytes + held[Holder::kEarlierTensors];
    const int64_t reserved_bytes = std::max(account.reserved_bytes, allocated_bytes);
    held[Holder::kCached] += reserved_bytes - allocated_bytes;
    // A segment's free may be missing, as at the very end of a killed job.
    held[Holder::kFragmented] += std::min<int64_t>(held[Holder::kCached], 0);
    held[Holder::kCached] = std::max<int64_t>(held[Holder::kCached], 0) +
                            std::max<int64_t>(account.pool_bytes - account.pooled_bytes, 0);
    for (size_t i = 0; i < sum.parts.size(); ++i) sum.parts[i] += held.parts[i];
    sum.batch_bytes += held.batch_bytes;
    sum.recomputable_bytes += held.recomputable_bytes;
    sum.scratch_bytes += held.scratch_bytes;
    if (!account.has_tensors) continue;
    AddTo(sum.allocated_bytes, allocated_bytes);
    AddTo(sum.reserved_bytes, reserved_bytes);
  }
  found->second.unrecorded.AddTo(sum);
  return sum;
}

void Ledger::ForEachBlock(const std::function<void(const LiveBlock&)>& visit) const {
  live_tensors_.ForEach([&](const Tensor& tensor) {
    if (!tensor.account->has_ended) visit(tensor.block);
  });
  for (const auto& [address, region] : regions_) {
    if (region.account->has_ended) continue;
    if (!region.is_segment) visit(region.block);
    if (region.of_graphs && region.free_bytes() > 0)
      visit({region.block.device, region.free_bytes(), region.block.site, Holder::kGraphPools});
  }
  for (const auto& [number, device] : devices_) {
    for (const auto& [process, account] : device.accounts) {
      if (const int64_t bytes = account.held[Holder::kEarlierTensors];
          bytes > 0 && !account.has_ended)
        visit({number, bytes, sites_.OfEarlierTensors(process), Holder::kEarlierTensors});
    }
  }
}

}  // namespace wg::model
