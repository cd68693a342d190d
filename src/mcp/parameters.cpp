#include "mcp/parameters.h"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <cmath>

#include "base/abridged.h"
#include "base/error.h"
#include "mcp/message.h"

namespace wg::mcp {
namespace {

constexpr size_t kMaxListItems = 100;

void WriteType(const Parameter& /*parameter*/, const bool* /*target*/, JsonWriter& out) {
  out.Member("type", "boolean");
}

void WriteType(const Parameter& parameter, const int64_t* /*target*/, JsonWriter& out) {
  out.Member("type", "integer").Member("minimum", parameter.least);
  if (parameter.most != store::kMaxTimeNs) out.Member("maximum", parameter.most);
}

void WriteType(const Parameter& /*parameter*/, const std::optional<double>* /*target*/,
               JsonWriter& out) {
  out.Member("type", "number").Member("minimum", 0);
}

void WriteType(const Parameter& parameter, const std::string* /*target*/, JsonWriter& out) {
  out.Member("type", "string");
  if (!parameter.choices.empty()) out.Array("enum", parameter.choices);
}

template <class Item>
void WriteType(const Parameter& parameter, const std::vector<Item>* /*target*/, JsonWriter& out) {
  out.Member("type", "array").Key("items").BeginObject();
  WriteType(parameter, static_cast<const Item*>(nullptr), out);
  out.End();
}

void ReadValue(const Parameter& parameter, const nlohmann::json& value, bool& target) {
  if (!value.is_boolean()) throw UsageError("{} takes true or false.", parameter.name);
  target = value.get<bool>();
}

// JSON Schema counts 2e9 and 5.0 as integers.
void ReadValue(const Parameter& parameter, const nlohmann::json& value, int64_t& target) {
  const double number = value.is_number() ? value.get<double>() : NAN;
  if (number != std::floor(number) || number < static_cast<double>(parameter.least) ||
      number > static_cast<double>(parameter.most)) {
    throw UsageError("{} takes a whole number from {} to {}.", parameter.name, parameter.least,
                     parameter.most);
  }
  target = value.get<int64_t>();
}

void ReadValue(const Parameter& parameter, const nlohmann::json& value,
               std::optional<double>& target) {
  if (!value.is_number() || value < 0) {
    throw UsageError("{} takes a number, 0 or more.", parameter.name);
  }
  target = value.get<double>();
}

void ReadValue(const Parameter& parameter, const nlohmann::json& value, std::string& target) {
  if (!value.is_string()) throw UsageError("{} takes a string.", parameter.name);
  target = value.get<std::string>();
  // The system and DuckDB would read only what comes before it.
  if (target.find('\0') != std::string::npos) throw UsageError("{} holds a NUL.", parameter.name);
  if (!parameter.choices.empty() && std::ranges::count(parameter.choices, target) == 0) {
    throw UsageError("{} must be one of {}.", parameter.name, boost::join(parameter.choices, ", "));
  }
}

template <class Item>
void ReadValue(const Parameter& parameter, const nlohmann::json& value, std::vector<Item>& target) {
  if (!value.is_array()) return ReadValue(parameter, value, target.emplace_back());
  if (value.size() > kMaxListItems) {
    throw UsageError("{} takes at most {} values.", parameter.name, kMaxListItems);
  }
  for (const nlohmann::json& item : value) ReadValue(parameter, item, target.emplace_back());
}

}  // namespace

void WriteSchema(const Parameters& parameters, JsonWriter& out) {
  std::vector<std::string> required;
  out.BeginObject().Member("type", "object").Key("properties").BeginObject();
  for (const Parameter& parameter : parameters) {
    out.Key(parameter.name).BeginObject();
    std::visit([&](const auto* target) { WriteType(parameter, target, out); }, parameter.target);
    out.Member("description", parameter.description).End();
    if (parameter.required) required.push_back(parameter.name);
  }
  out.End().Array("required", required).Member("additionalProperties", false).End();
}

void ReadArguments(const Parameters& parameters, const nlohmann::json& arguments) {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  for (const auto& given : arguments.items()) {
    if (std::ranges::count(names, given.key()) > 0) continue;
    throw UsageError("this tool has no parameter '{}'.\n  It has {}.", Abridged(given.key(), 100),
                     boost::join(names, ", "));
  }
  for (const Parameter& parameter : parameters) {
    const nlohmann::json& value = MemberOf(arguments, parameter.name);
    if (!value.is_null()) {
      std::visit([&](auto* target) { ReadValue(parameter, value, *target); }, parameter.target);
    } else if (parameter.required) {
      throw UsageError("{} is required.", parameter.name);
    }
  }
}

}  // namespace wg::mcp
