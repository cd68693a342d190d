#include "nvidia/counters/catalog.h"

#include <algorithm>

namespace wg::nvidia {
namespace {

// CUPTI 13.1 gives the unit of the base metric, whatever the ending.
std::string UnitOf(std::string_view name, std::string given) {
  const std::string_view ending = name.substr(name.rfind('.') + 1);
  if (ending == "pct" || ending.starts_with("pct_of_")) return "percent";
  if (given.empty() || given.find('/') != std::string::npos) return given;
  if (ending == "per_second") return given + "/second";
  return ending.starts_with("per_cycle_") || ending == "peak_sustained" ? given + "/cycle" : given;
}

}  // namespace

Catalog::Catalog(const CounterApi& api, std::string chip, Engine engine)
    : api_(api), chip_(std::move(chip)), engine_(engine) {
  abi::ProfilerHostInitialize start{.engine = static_cast<int>(engine), .chip = chip_.c_str()};
  if (api.Try(start) != 0) {
    throw CounterError("this CUPTI cannot {} the counters of a {}.",
                       engine == Engine::kSampled ? "sample" : "read", chip_);
  }
  host_.reset(start.host, [api](void* host) {
    abi::ProfilerHostDeinitialize end{.host = host};
    api.Try(end);
  });
}

std::vector<std::string> Catalog::BaseNames() const {
  std::vector<std::string> all;
  for (int type = abi::kCounter; type <= abi::kThroughput; ++type) {
    const auto names =
        api_.Call(abi::ProfilerHostGetBaseMetrics{.host = host_.get(), .type = type}).names;
    all.insert(all.end(), names.data, names.data + names.size);
  }
  std::ranges::sort(all);
  return all;
}

std::vector<std::string> Catalog::Endings(const std::string& base) const {
  abi::ProfilerHostGetMetricProperties metric{.host = host_.get(), .name = base.c_str()};
  if (api_.Try(metric) != 0) return {};
  abi::ProfilerHostGetSubMetrics list{
      .host = host_.get(), .type = metric.type, .name = base.c_str()};
  if (api_.Try(list) != 0) return {};
  return {list.endings.data, list.endings.data + list.endings.size};
}

std::optional<Metric> Catalog::Describe(const std::string& name) const {
  abi::ProfilerHostGetMetricProperties metric{.host = host_.get(), .name = name.c_str()};
  if (api_.Try(metric) != 0) return std::nullopt;
  const auto text = [](const char* given) { return given != nullptr ? given : ""; };
  return Metric{name, UnitOf(name, text(metric.unit)), text(metric.description)};
}

bool Catalog::Has(const std::string& name) const {
  const std::string base = BaseOf(name);
  const std::vector<std::string> endings = Endings(base);
  return std::ranges::find(endings, name.substr(base.size())) != endings.end();
}

MetricPlan::MetricPlan(const Catalog& catalog, std::span<const std::string> names)
    : catalog_(catalog.api(), catalog.chip(), catalog.engine()) {
  if (names.empty()) throw CounterError("a {} has none of the metrics.", catalog.chip());
  for (const std::string& name : names) {
    metrics_.push_back(catalog_.Describe(name).value_or(Metric{name}));
  }
  for (const Metric& metric : metrics_) names_.push_back(metric.name.c_str());
  const CounterApi& api = catalog_.api();
  void* host = catalog_.host_.get();
  api.Call(abi::ProfilerHostConfigAddMetrics{.host = host, .names = this->names()});
  config_.resize(api.Call(abi::ProfilerHostGetConfigImageSize{.host = host}).size);
  const abi::Sized<char> config{config_.size(), config_.data()};
  api.Call(abi::ProfilerHostGetConfigImage{.host = host, .config = config});
  passes_ = api.Call(abi::ProfilerHostGetNumOfPasses{.config = config}).passes;
}

void MetricPlan::Evaluate(std::string_view image, size_t index, double* values) const {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it.
  const abi::Counted<const char> bytes{image.data(), image.size()};
  catalog_.api().Call(abi::ProfilerHostEvaluateToGpuValues{.host = catalog_.host_.get(),
                                                           .image = bytes,
                                                           .index = index,
                                                           .names = names(),
                                                           .values = values});
}

std::string BaseOf(const std::string& name) {
  const size_t bars = name.find("__");
  return name.substr(0, name.find('.', bars == std::string::npos ? 0 : bars));
}

}  // namespace wg::nvidia
