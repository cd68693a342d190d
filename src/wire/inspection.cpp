#include "wire/inspection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace wg::wire {
namespace {

// Each layout is stated once, for both directions. `Value` is const when writing.
template <class Coder, class Value>
void Fields(Coder& code, Value& value) {
  using Type = std::remove_const_t<Value>;
  if constexpr (std::is_same_v<Type, InspectPlan>) {
    code(value.pass, value.sample_interval_log2, value.counts_memory, value.choices, value.most);
  } else if constexpr (std::is_same_v<Type, LaunchChoice>) {
    code(value.pattern, value.start, value.step, value.stop);
  } else if constexpr (std::is_same_v<Type, Harvest>) {
    code(value.pid, value.kernels, value.functions);
  } else if constexpr (std::is_same_v<Type, Harvest::Launches>) {
    code(value.count, value.threads, value.first_correlation, value.chosen);
  } else if constexpr (std::is_same_v<Type, Harvest::Function>) {
    code(value.cubin, value.symbol, value.kernel);
  } else if constexpr (std::is_same_v<Type, Harvest::Figures>) {
    code(value.launches, value.threads, value.series);
  } else {
    code(value.first, value.second);
  }
}

struct Writer {
  template <class... Values>
  void operator()(const Values&... values) {
    (Put(values), ...);
  }

  template <class Value>
  void Put(const Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      const auto number = static_cast<uint64_t>(value);
      bytes.append(reinterpret_cast<const char*>(&number), sizeof(number));
    } else if constexpr (std::is_same_v<Value, std::string>) {
      Put(value.size());
      bytes += value;
    } else if constexpr (requires { value.size(); }) {
      Put(value.size());
      for (const auto& item : value) Put(item);
    } else {
      Fields(*this, value);
    }
  }

  std::string bytes;
};

struct Reader {
  template <class... Values>
  void operator()(Values&... values) {
    (Get(values), ...);
  }

  std::string_view Take(uint64_t count) {
    ok = ok && count <= rest.size();
    const std::string_view taken = rest.substr(0, ok ? count : 0);
    rest.remove_prefix(taken.size());
    return taken;
  }

  uint64_t Number() {
    uint64_t number = 0;
    Take(sizeof(number)).copy(reinterpret_cast<char*>(&number), sizeof(number));
    return number;
  }

  template <class Value>
  void Get(Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      value = static_cast<Value>(Number());
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = Take(Number());
    } else if constexpr (requires { typename Value::mapped_type; }) {
      for (uint64_t left = Number(); left > 0 && ok; --left) {
        std::pair<typename Value::key_type, typename Value::mapped_type> entry;
        Get(entry);
        value.insert(value.end(), std::move(entry));
      }
    } else if constexpr (requires { value.size(); }) {
      for (uint64_t left = Number(); left > 0 && ok; --left) Get(value.emplace_back());
    } else {
      Fields(*this, value);
    }
  }

  std::string_view rest;
  bool ok = true;
};

template <class Value>
std::string EncodeAny(const Value& value) {
  Writer writer;
  writer(value);
  return std::move(writer.bytes);
}

template <class Value>
std::optional<Value> DecodeAny(std::string_view bytes) {
  Reader reader{bytes};
  Value value;
  reader(value);
  if (!reader.ok || !reader.rest.empty()) return std::nullopt;
  return value;
}

}  // namespace

std::string PlanPath(const std::string& folder) { return folder + "/plan"; }

std::string CubinPath(const std::string& folder, uint32_t cubin) {
  return fmt::format("{}/{:08x}.cubin", folder, cubin);
}

std::string_view HarvestPrefix(Pass pass) { return pass == Pass::kSample ? "samples." : "counts."; }

std::string Encode(const InspectPlan& plan) { return EncodeAny(plan); }
std::string Encode(const Harvest& harvest) { return EncodeAny(harvest); }

std::optional<InspectPlan> DecodePlan(std::string_view bytes) {
  auto plan = DecodeAny<InspectPlan>(bytes);
  const auto has_step = [](const LaunchChoice& choice) { return choice.step > 0; };
  return plan && std::ranges::all_of(plan->choices, has_step) ? plan : std::nullopt;
}

std::optional<Harvest> DecodeHarvest(std::string_view bytes) { return DecodeAny<Harvest>(bytes); }

}  // namespace wg::wire
