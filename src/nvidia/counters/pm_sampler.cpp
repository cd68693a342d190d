#include "nvidia/counters/pm_sampler.h"

#include <algorithm>

namespace wg::nvidia {
namespace {

// An image must hold all that piles up while a busy driver keeps us waiting.
constexpr int64_t kImageNs = 205'000'000;
constexpr int64_t kBufferNs = 1'000'000'000;
constexpr int64_t kSampleBytes = 8 << 10;  // In the GPU's buffer, roughly.

}  // namespace

PmSampler::PmSampler(const MetricPlan& plan, size_t ordinal, int64_t interval_ns)
    : plan_(plan),
      api_(plan.catalog().api()),
      object_(api_.Call(abi::PmSamplingEnable{.device = ordinal}).object, [this](void* object) {
        abi::PmSamplingDisable disable{.object = object};
        api_.Try(disable);
      }) {
  // These chips can only count cycles, of about a nanosecond each.
  const std::string& chip = plan.catalog().chip();
  const bool by_cycles = chip.starts_with("TU") || chip == "GA100";
  const int64_t buffer_mib =
      std::clamp<int64_t>(kBufferNs / interval_ns * kSampleBytes >> 20, 32, 256);
  api_.Call(
      abi::PmSamplingSetConfig{.object = object_.get(),
                               .config = plan.config(),
                               .buffer_bytes = static_cast<size_t>(buffer_mib) << 20,
                               .interval = static_cast<uint64_t>(interval_ns),
                               .trigger = by_cycles ? abi::kTriggerByCycles : abi::kTriggerByTime});
  const auto samples = static_cast<uint32_t>(std::clamp<int64_t>(kImageNs / interval_ns, 64, 4096));
  empty_image_.resize(
      api_.Call(abi::PmSamplingGetCounterDataSize{
                    .object = object_.get(), .names = plan.names(), .samples = samples})
          .size);
  api_.Call(abi::PmSamplingCounterDataImageInitialize{
      .object = object_.get(), .image = {empty_image_.size(), empty_image_.data()}});
  image_ = empty_image_;
}

void PmSampler::Start() { api_.Call(abi::PmSamplingStart{.object = object_.get()}); }
void PmSampler::Stop() { api_.Call(abi::PmSamplingStop{.object = object_.get()}); }

PmBatch PmSampler::Take() {
  PmBatch batch;
  abi::PmSamplingDecodeData decoded{.object = object_.get(),
                                    .image = {image_.data(), image_.size()}};
  // An overflow also comes back as a failure.
  const int result = api_.Try(decoded);
  batch.overflowed = decoded.overflow != 0;
  if (result != 0 && !batch.overflowed) api_.Fail(abi::PmSamplingDecodeData::kFunction, result);
  batch.cut = decoded.stop_reason == abi::kImageFull;
  const abi::Counted<const char> image{image_.data(), image_.size()};
  const auto info = api_.Call(abi::PmSamplingGetCounterDataInfo{.image = image});
  batch.incomplete = info.populated - info.completed;
  for (size_t i = 0; i < info.completed; ++i) {
    const auto sample = api_.Call(abi::PmSamplingCounterDataGetSampleInfo{
        .object = object_.get(), .image = image, .index = i});
    batch.spans.push_back(
        {static_cast<int64_t>(sample.start_ns), static_cast<int64_t>(sample.end_ns)});
  }
  const size_t width = plan_.metrics().size();
  batch.values.resize(batch.spans.size() * width);
  for (size_t i = 0; i < batch.spans.size(); ++i) {
    plan_.Evaluate(image_, i, &batch.values[i * width]);
  }
  image_ = empty_image_;
  return batch;
}

}  // namespace wg::nvidia
