// A tool declares its parameters once. That gives both its JSON Schema and the checks on a call.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/json.h"
#include "store/cell.h"

namespace wg::mcp {

struct Parameter {
  std::string name;
  // Where the argument goes. A real number is 0 or more.
  std::variant<bool*, int64_t*, std::optional<double>*, std::string*, std::vector<int64_t>*,
               std::vector<std::string>*>
      target;
  std::string description;
  bool required = false;
  std::vector<std::string> choices;  // For a text, if not any will do.
  int64_t least = 0;                 // These two are for whole numbers.
  int64_t most = store::kMaxTimeNs;
};

using Parameters = std::vector<Parameter>;

void WriteSchema(const Parameters& parameters, JsonWriter& out);

// Fills the targets. A null counts as absent, and a single value as a list of one. Throws a
// UsageError that a model can correct its call by.
void ReadArguments(const Parameters& parameters, const nlohmann::json& arguments);

}  // namespace wg::mcp
