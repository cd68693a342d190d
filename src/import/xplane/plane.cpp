#include "import/xplane/plane.h"

#include <fmt/core.h>

#include <algorithm>

#include "import/protobuf_reader.h"

namespace wg::import::xplane {
namespace {

constexpr uint64_t kNameField = 2, kEventTypeField = 4, kStatNameField = 5, kStatField = 6;

// A stat may refer to a long text, so that few bytes would stand for very many.
constexpr size_t kMaxStatBytes = 4 << 10;
constexpr size_t kMaxStats = 64;

constexpr uint32_t Varint(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}
constexpr uint32_t Delimited(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

std::string_view TakeView(protozero::pbf_reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

std::pair<uint64_t, protozero::pbf_reader> MapEntry(std::string_view entry) {
  std::pair<uint64_t, protozero::pbf_reader> result;
  for (protozero::pbf_reader reader(entry.data(), entry.size()); reader.next();) {
    switch (reader.tag_and_type()) {
      case Varint(1): result.first = reader.get_uint64(); break;
      case Delimited(2): result.second = reader.get_message(); break;
      default: reader.skip();
    }
  }
  return result;
}

}  // namespace

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted += '"';
}

// Stats refer to names that may come after them. A plane with no lines has only large programs
// for its event types.
Plane::Plane(FieldReader& reader, Extent extent) {
  bool has_lines = false;
  Field field;
  for (Extent rest = extent; reader.Next(rest, field);) {
    has_lines |= field.number == kLineField;
    if (field.number == kNameField) name_ = reader.Bytes(field.content);
    if (field.number == kStatNameField) ReadStatName(reader.Bytes(field.content));
  }
  for (Extent rest = extent; reader.Next(rest, field);) {
    if (field.number == kEventTypeField && has_lines) ReadEventType(reader.Bytes(field.content));
    if (field.number == kStatField && field.content.size() <= kMaxMessageBytes)
      AddStat(reader.Bytes(field.content), stats_);
  }
}

void Plane::ReadStatName(std::string_view entry) {
  auto [id, reader] = MapEntry(entry);
  while (reader.next(2, protozero::pbf_wire_type::length_delimited))
    stat_names_[id] = TakeView(reader).substr(0, kMaxStatBytes);
}

void Plane::ReadEventType(std::string_view entry) {
  auto [id, reader] = MapEntry(entry);
  EventType& type = event_types_[id];
  std::string_view name, display_name;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case Delimited(2): name = TakeView(reader); break;
      case Delimited(4): display_name = TakeView(reader); break;
      case Delimited(5): AddStat(TakeView(reader), type.stats); break;
      default: reader.skip();
    }
  }
  type.name = Quoted(display_name.empty() ? name : display_name);
}

void Plane::AddStat(std::string_view message, Stats& stats) const {
  const auto name_of = [&](uint64_t id) {
    const auto found = stat_names_.find(id);
    return found == stat_names_.end() ? std::string_view() : found->second;
  };
  std::string_view key = name_of(0);
  std::string value;
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
    switch (reader.tag_and_type()) {
      case Varint(1): key = name_of(reader.get_uint64()); break;
      case protozero::tag_and_type(2, protozero::pbf_wire_type::fixed64):
        value = fmt::format("{}", reader.get_double());
        break;
      case Varint(3): value = std::to_string(reader.get_uint64()); break;
      case Varint(4): value = std::to_string(reader.get_int64()); break;
      case Delimited(5): value = Quoted(TakeView(reader).substr(0, kMaxStatBytes)); break;
      case Varint(7): value = Quoted(name_of(reader.get_uint64())); break;
      default: reader.skip();
    }
  }
  if (key.empty() || key.starts_with('_') || value.empty() || stats.size() == kMaxStats) return;
  stats.emplace_back(key, std::move(value));
}

const Plane::EventType& Plane::TypeOf(uint64_t id) const {
  const auto found = event_types_.find(id);
  return found == event_types_.end() ? unknown_type_ : found->second;
}

std::string_view Plane::Stat(std::string_view key) const {
  const auto found = std::ranges::find(stats_, key, &Stats::value_type::first);
  return found == stats_.end() ? std::string_view() : found->second;
}

}  // namespace wg::import::xplane
