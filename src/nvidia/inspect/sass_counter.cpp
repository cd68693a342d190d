#include "nvidia/inspect/sass_counter.h"

#include <vector>

namespace wg::nvidia {

SassCounter::SassCounter(const CounterApi& api, uint32_t device,
                         std::span<const char* const> metrics)
    : api_(api) {
  const char* chip = api_.Call(abi::DeviceGetChipName{.device = device}).chip;
  std::vector<abi::SassConfig> configs;
  for (const char* name : metrics) {
    abi::SassMetricsGetProperties get{.chip = chip, .name = name};
    if (api_.Try(get) != 0) continue;
    configs.push_back({get.metric.id});
    metrics_[get.metric.id] = name;
  }
  if (configs.empty()) throw CounterError("CUPTI cannot count instructions on a {}.", chip);
  api_.Call(
      abi::SassMetricsSetConfig{.configs = {configs.size(), configs.data()}, .device = device});
}

void SassCounter::Enable(void* context) const {
  api_.Call(abi::SassMetricsEnable{.context = context, .lazy = 1});
}

void SassCounter::Disable(void* context) const {
  api_.Call(abi::SassMetricsDisable{.context = context});
}

void SassCounter::Flush(void* context, const TakeCount& take) const {
  const auto shape = api_.Call(abi::SassMetricsGetDataProperties{.context = context});
  if (shape.records == 0 || shape.instances == 0) return;
  std::vector<abi::SassRecord> records(shape.records);
  std::vector<abi::SassValue> values(shape.records * shape.instances);
  for (size_t i = 0; i < records.size(); ++i) records[i].values = &values[i * shape.instances];
  api_.Call(abi::SassMetricsFlushData{.context = context,
                                      .records = records.size(),
                                      .instances = shape.instances,
                                      .data = records.data()});
  for (const abi::SassRecord& record : records) {
    for (const auto& [id, value] : std::span(record.values, shape.instances)) {
      const auto metric = metrics_.find(id);
      if (value == 0 || metric == metrics_.end() || record.symbol == nullptr) continue;
      take({record.cubin, record.symbol, record.offset, metric->second, value});
    }
  }
}

}  // namespace wg::nvidia
