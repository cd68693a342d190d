// A flat JSON object, which is all that the server and its clients send each other. nlohmann parses
// it, behind this header because it is slow to compile.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"

namespace wg::team {

// The text is not such an object, or a field is missing or of the wrong type.
class BadFields : public UsageError {
 public:
  using UsageError::UsageError;
};

class Fields {
 public:
  using Texts = std::vector<std::string>;
  using Value = std::variant<bool, int64_t, std::string, Texts>;

  Fields() = default;
  Fields(std::initializer_list<std::pair<const std::string, Value>> values) : values_(values) {}
  // A null reads as missing.
  static Fields Parse(std::string_view json);
  // Bytes that are not UTF-8 become U+FFFD.
  std::string Json() const;

  void Set(const std::string& name, Value value) { values_[name] = std::move(value); }
  bool Has(const std::string& name) const { return values_.contains(name); }
  bool Flag(const std::string& name) const;
  int64_t Count(const std::string& name) const;  // 0 or more.
  const std::string& Text(const std::string& name) const;
  const Texts& List(const std::string& name) const;
  std::string TextOr(const std::string& name, const std::string& otherwise = {}) const {
    return Has(name) ? Text(name) : otherwise;
  }

 private:
  std::map<std::string, Value> values_;
};

}  // namespace wg::team
