#include "team/fields.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "sql/text.h"

namespace wg::team {
namespace {

template <class Type>
const Type& Get(const std::map<std::string, Fields::Value>& values, const std::string& name,
                std::string_view kind) {
  const auto found = values.find(name);
  const Type* value = found == values.end() ? nullptr : std::get_if<Type>(&found->second);
  if (value == nullptr) throw BadFields("the field \"{}\" must be {}.", name, kind);
  return *value;
}

std::string WithoutStrayBytes(const std::string& text) {
  return sql::RepairUtf8(text, "\uFFFD").value_or(text);
}

}  // namespace

Fields Fields::Parse(std::string_view json) {
  const auto document = nlohmann::json::parse(json, nullptr, false);
  if (!document.is_object()) throw BadFields("the body is not a JSON object.");
  Fields fields;
  for (const auto& [name, value] : document.items()) {
    if (value.is_boolean()) {
      fields.Set(name, value.get<bool>());
    } else if (value.is_number_integer()) {
      fields.Set(name, value.get<int64_t>());
    } else if (value.is_string()) {
      fields.Set(name, value.get<std::string>());
    } else if (value.is_array() && std::all_of(value.begin(), value.end(),
                                               [](const auto& item) { return item.is_string(); })) {
      fields.Set(name, value.get<Texts>());
    } else if (!value.is_null()) {
      throw BadFields("a field is not a flag, a whole number, a text or a list of texts.");
    }
  }
  return fields;
}

std::string Fields::Json() const {
  JsonWriter json;
  json.BeginObject();
  for (const auto& [name, value] : values_) {
    if (const auto* flag = std::get_if<bool>(&value)) json.Member(name, *flag);
    if (const auto* number = std::get_if<int64_t>(&value)) json.Member(name, *number);
    if (const auto* text = std::get_if<std::string>(&value)) {
      json.Member(name, WithoutStrayBytes(*text));
    }
    if (const auto* texts = std::get_if<Texts>(&value)) json.Array(name, *texts, WithoutStrayBytes);
  }
  return json.End().Take();
}

bool Fields::Flag(const std::string& name) const {
  return Get<bool>(values_, name, "true or false");
}

int64_t Fields::Count(const std::string& name) const {
  const int64_t count = Get<int64_t>(values_, name, "a whole number");
  if (count < 0) throw BadFields("the field \"{}\" is out of range.", name);
  return count;
}

const std::string& Fields::Text(const std::string& name) const {
  return Get<std::string>(values_, name, "a text");
}

const Fields::Texts& Fields::List(const std::string& name) const {
  return Get<Texts>(values_, name, "a list of texts");
}

}  // namespace wg::team
