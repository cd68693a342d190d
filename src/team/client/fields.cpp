#include "team/client/fields.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace wg::upload {
namespace {

template <class Type>
const Type& Get(const std::map<std::string, Fields::Value>& values, const std::string& name,
                std::string_view kind) {
  const auto found = values.find(name);
  const Type* value = found == values.end() ? nullptr : std::get_if<Type>(&found->second);
  if (value == nullptr) throw BadFields("the field \"{}\" must be {}.", name, kind);
  return *value;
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
  auto document = nlohmann::json::object();
  for (const auto& field : values_) {
    std::visit([&](const auto& value) { document[field.first] = value; }, field.second);
  }
  return document.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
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

}  // namespace wg::upload
