#include "nvidia/inspect/pc_sampler.h"

#include <algorithm>

namespace wg::nvidia {
namespace {

// What does not fit when sampling is turned off is lost, so that buffer is the larger.
constexpr size_t kLastRecords = 32'768;
constexpr size_t kRecordsAtOnce = 4096;
constexpr int kMostRounds = 256;
constexpr std::string_view kReasonPrefix = "smsp__pcsamp_warps_issue_stalled_";

uint64_t Word(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

}  // namespace

void PcSampler::Buffer::Allocate(size_t capacity, size_t reasons) {
  records.resize(capacity);
  stalls.resize(capacity * reasons);
  for (size_t i = 0; i < capacity; ++i) records[i].stalls = stalls.data() + i * reasons;
  data.capacity = capacity;
  data.records = records.data();
}

PcSampler::PcSampler(const CounterApi& api, void* context, uint32_t interval_log2, bool on_request)
    : api_(api), context_(context) {
  api_.Call(abi::PCSamplingEnable{.context = context_});
  try {
    const std::vector<uint32_t> reasons = ListReasons();
    cuptis_.Allocate(kLastRecords, reasons.size());
    ours_.Allocate(kRecordsAtOnce, reasons.size());
    using enum abi::PcAttribute::Type;
    std::vector<abi::PcAttribute> attributes{
        {.type = kPeriod, .words = {interval_log2}},
        {.type = kReasons, .words = {reasons.size(), Word(reasons.data())}},
        {.type = kMode, .words = {abi::PcAttribute::kContinuous}},
        {.type = kBuffer, .words = {Word(&cuptis_.data)}}};
    if (on_request) attributes.push_back({.type = kStartStop, .words = {1}});
    api_.Call(abi::PCSamplingSetConfigurationAttribute{
        .context = context_, .attributes = {attributes.size(), attributes.data()}});
  } catch (const std::exception&) {
    abi::PCSamplingDisable disable{.context = context_};
    api_.Try(disable);
    throw;
  }
}

std::vector<uint32_t> PcSampler::ListReasons() {
  size_t count = 0;
  api_.Call(abi::PCSamplingGetNumStallReasons{.context = context_, .count = &count});
  if (count == 0) throw CounterError("CUPTI lists no stall reasons for this GPU.");
  std::vector<uint32_t> reasons(count);
  std::vector<std::array<char, abi::kStallNameBytes>> texts(count);
  std::vector<char*> names;
  names.reserve(count);
  for (auto& text : texts) names.push_back(text.data());
  api_.Call(abi::PCSamplingGetStallReasons{
      .context = context_, .reasons = {count, reasons.data()}, .names = names.data()});
  for (size_t i = 0; i < count; ++i) {
    // The others are totals, and subsets of these.
    const std::string_view name = names[i];
    if (name.starts_with(kReasonPrefix) && !name.ends_with("_not_issued")) {
      reasons_[reasons[i]] = name.substr(kReasonPrefix.size());
    }
  }
  return reasons;
}

void PcSampler::Drain(const TakeCount& take) {
  // A busy GPU never runs dry, so there is a bound.
  for (int round = 0; round < kMostRounds; ++round) {
    abi::PCSamplingGetData get{.context = context_, .data = &ours_.data};
    const int result = api_.Try(get);
    if (result != 0 && ours_.data.overflow == 0) api_.Fail(get.kFunction, result);
    const bool more = ours_.data.count + ours_.data.remaining > 0;
    Read(ours_.data, take);
    if (!more || result != 0) return;
  }
}

void PcSampler::Finish(const TakeCount& take) {
  Drain(take);
  api_.Call(abi::PCSamplingDisable{.context = context_});
  losses_.overflow |= cuptis_.data.count == kLastRecords;
  Read(cuptis_.data, take);
}

void PcSampler::Read(abi::PcData& data, const TakeCount& take) {
  losses_.samples += std::exchange(data.dropped, 0);
  losses_.overflow |= std::exchange(data.overflow, 0) != 0;
  const size_t count = std::min(std::exchange(data.count, 0), data.capacity);
  for (size_t i = 0; i < count; ++i) {
    const abi::PcRecord& record = data.records[i];
    for (size_t j = 0; j < record.stall_count && record.symbol != nullptr; ++j) {
      const auto reason = reasons_.find(record.stalls[j].reason);
      if (reason == reasons_.end() || record.stalls[j].samples == 0) continue;
      take({static_cast<uint32_t>(record.cubin), record.symbol,
            static_cast<uint32_t>(record.offset), reason->second, record.stalls[j].samples});
    }
  }
}

}  // namespace wg::nvidia
