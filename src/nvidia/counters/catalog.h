// What a chip can count. None of this needs a GPU.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nvidia/counters/api.h"

namespace wg::nvidia {

// The numbers are CUPTI's. Each engine has metrics of its own.
enum class Engine : uint8_t { kExact = 0, kSampled = 1 };

struct Metric {
  std::string name;
  std::string unit;
  std::string description;
};

class Catalog {
 public:
  // Throws a CounterError if the engine does not run on that chip.
  Catalog(const CounterApi& api, std::string chip, Engine engine);

  // Names without their endings, such as "dram__bytes_read".
  std::vector<std::string> BaseNames() const;
  // Such as ".sum" and ".sum.per_second". Empty for a base name that is not known.
  std::vector<std::string> Endings(const std::string& base) const;
  // The name may lack its ending.
  std::optional<Metric> Describe(const std::string& name) const;
  // Whether that whole name can be measured.
  bool Has(const std::string& name) const;

  const CounterApi& api() const { return api_; }
  const std::string& chip() const { return chip_; }
  Engine engine() const { return engine_; }

 private:
  friend class MetricPlan;

  CounterApi api_;
  std::string chip_;
  Engine engine_;
  std::shared_ptr<void> host_;
};

// How to program a chip for some metrics, and how to turn its counts into their values.
class MetricPlan {
 public:
  // Every name must be one that the catalog Has. Throws a CounterError.
  MetricPlan(const Catalog& catalog, std::span<const std::string> names);
  MetricPlan(const MetricPlan&) = delete;
  MetricPlan& operator=(const MetricPlan&) = delete;

  // Fills in a value for each metric, from one range or sample of an image of counts.
  void Evaluate(std::string_view image, size_t index, double* values) const;

  const Catalog& catalog() const { return catalog_; }
  const std::vector<Metric>& metrics() const { return metrics_; }
  abi::Names names() const { return {names_.data(), names_.size()}; }
  abi::Sized<const char> config() const { return {config_.size(), config_.data()}; }
  // How often the same work has to run.
  size_t passes() const { return passes_; }

 private:
  Catalog catalog_;  // A new one: CUPTI adds the metrics to its state.
  std::vector<Metric> metrics_;
  std::vector<const char*> names_;
  std::string config_;
  size_t passes_;
};

// "dram__bytes_read" of "dram__bytes_read.sum". Some names have dots before their base, too.
std::string BaseOf(const std::string& name);

}  // namespace wg::nvidia
