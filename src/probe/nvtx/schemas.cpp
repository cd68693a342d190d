#include "probe/nvtx/schemas.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/nccl_fields.h"
#include "probe/guard.h"
#include "probe/nvtx/name.h"

namespace wg::probe::nvtx {
namespace {

constexpr size_t kUnknownSize = SIZE_MAX;

struct Schema;

struct Field {
  uint64_t flags;
  uint64_t type;
  uint64_t length;
  uint64_t offset;
  uint64_t time_domain;
  size_t element_bytes;  // 0 if not known.
  size_t alignment;
  std::shared_ptr<const Schema> nested;
  NcclField of_nccl = NcclField::kOther;
};

// An enum is a schema with a size and no fields.
struct Schema {
  std::string name;
  std::vector<Field> fields;
  size_t bytes = 0;  // 0 if it varies or is not known.
  size_t alignment = 1;
  bool describes_event = false;  // It holds a message or a timestamp, perhaps in a nested schema.
};

auto& schemas = *new std::map<std::pair<Domain, uint64_t>, std::shared_ptr<const Schema>>;

std::shared_ptr<const Schema> FindSchema(Domain domain, uint64_t id) {
  const auto lock = LockInheritedTables();
  const auto found = schemas.find({domain, id});
  return found != schemas.end() ? found->second : nullptr;
}

uint64_t AddSchema(Domain domain, uint64_t chosen_id, Schema schema) {
  const uint64_t id = ChosenOrNewId(chosen_id);
  const auto lock = LockInheritedTables();
  schemas[{domain, id}] = std::make_shared<const Schema>(std::move(schema));
  return id;
}

// 0 if the type is not a string.
size_t CharacterBytes(uint64_t type) {
  if (type == kCString || type == kUtf8String) return 1;
  return type == kUtf16String ? 2 : type == kUtf32String ? 4 : 0;
}

size_t RoundUp(size_t bytes, size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

Field MakeField(Domain domain, const SchemaEntry& entry, size_t packing) {
  Field field{.flags = entry.flags,
              .type = entry.type,
              .length = entry.length,
              .offset = entry.offset,
              .time_domain = static_cast<uint64_t>(TimestampType::kFromTool),
              .element_bytes = ScalarBytes(entry.type) + CharacterBytes(entry.type)};
  if (IsNccl(domain) && ScalarBytes(entry.type) != 0 && entry.flags == 0)
    field.of_nccl = NcclFieldLabelled(NameOf(entry.name));
  if (CharacterBytes(entry.type) != 0 && (entry.flags & kArrayMask) == 0) {
    // A string with a length is held in place, and one without is a pointer.
    field.flags |= entry.length != 0 ? kFixedArray : kIsPointer | kTerminatedArray;
  }
  field.alignment = std::max<size_t>(field.element_bytes, 1);
  if (entry.type >= kFirstStaticId) field.nested = FindSchema(domain, entry.type);
  if (field.nested != nullptr) {
    field.element_bytes = field.nested->bytes;
    field.alignment = field.nested->alignment;
  }
  if ((field.flags & kIsPointer) != 0) field.alignment = alignof(void*);
  if (packing != 0) field.alignment = std::min(field.alignment, packing);
  for (const Semantics* more = entry.semantics; more != nullptr; more = more->next) {
    if (more->id == kTimeSemanticsId && more->size >= sizeof(Semantics)) {
      field.time_domain = more->time_domain;
    }
  }
  return field;
}

// The room that a field takes in every payload. kUnknownSize if that varies.
size_t FixedBytes(const Field& field) {
  if ((field.flags & kIsPointer) != 0) return sizeof(void*);
  if ((field.flags & kIsOffset) != 0 || field.element_bytes == 0) return kUnknownSize;
  const uint64_t array = field.flags & kArrayMask;
  if (array == 0) return field.element_bytes;
  return array == kFixedArray ? field.element_bytes * field.length : kUnknownSize;
}

// As a compiler would lay the fields out. 0 if it varies.
size_t StructBytes(const Schema& schema) {
  size_t end = 0;
  for (const Field& field : schema.fields) {
    if (FixedBytes(field) == kUnknownSize) return 0;
    end = (field.offset != 0 ? field.offset : RoundUp(end, field.alignment)) + FixedBytes(field);
  }
  return RoundUp(end, schema.alignment);
}

// Some of the program's memory, which need not be aligned.
struct Bytes {
  // Little-endian, as on every host of CUDA.
  uint64_t Number(size_t offset, size_t bytes) const {
    uint64_t number = 0;
    std::memcpy(&number, start + offset, std::min(bytes, sizeof(number)));
    return number;
  }
  // How many elements come before the first that is 0, or before the end.
  size_t CountUntilZero(size_t element_bytes) const {
    size_t count = 0;
    while (count < size / element_bytes && Number(count * element_bytes, element_bytes) != 0) {
      ++count;
    }
    return count;
  }

  const char* start;
  size_t size;
};

std::string Utf8Of(Bytes text, size_t character_bytes) {
  const size_t count = text.CountUntilZero(character_bytes);
  if (character_bytes == 1) return {text.start, count};
  std::wstring points;
  for (size_t i = 0; i < count; ++i) {
    const auto unit = static_cast<wchar_t>(text.Number(i * character_bytes, character_bytes));
    // UTF-16 has a pair of surrogates for each point beyond 16 bits.
    if (unit >> 10 == 0xdc00 >> 10 && !points.empty() && points.back() >> 10 == 0xd800 >> 10) {
      points.back() = 0x10000 + ((points.back() & 0x3ff) << 10) + (unit & 0x3ff);
    } else {
      points += unit;
    }
  }
  return NameOf(points.c_str());
}

// Empty unless the type is a string or a registered string.
std::string TextIn(Bytes value, uint64_t type) {
  if (CharacterBytes(type) != 0) return Utf8Of(value, CharacterBytes(type));
  if (type != kRegisteredString || value.size < sizeof(void*)) return "";
  const auto* registered = reinterpret_cast<const std::string*>(value.Number(0, sizeof(void*)));
  return registered != nullptr ? *registered : "";
}

// The size of a field's value, which starts at `value`. `numbers` are the earlier fields' values.
size_t ValueBytes(const Field& field, Bytes value, std::span<const uint64_t> numbers) {
  if ((field.flags & kIsOffset) != 0 || field.element_bytes == 0) return kUnknownSize;
  switch (field.flags & kArrayMask) {
    case 0: return field.element_bytes;
    case kFixedArray: return field.element_bytes * field.length;
    case kTerminatedArray:
      return field.element_bytes * (value.CountUntilZero(field.element_bytes) + 1);
    case kArrayWithLengthEntry:
      return field.length < numbers.size() ? field.element_bytes * numbers[field.length]
                                           : kUnknownSize;
    default: return kUnknownSize;
  }
}

void ReadFields(const Schema& schema, Bytes payload, PayloadEvent& event);

void ReadValue(const Field& field, Bytes value, PayloadEvent& event) {
  const uint64_t role = field.flags & kRoleMask;
  if (role == kIsMessage) {
    event.message = TextIn(value, field.type);
  } else if (role == kIsTimestamp && value.size == sizeof(int64_t)) {
    const uint64_t edge = field.flags & kEdgeMask;
    auto& time = edge == kAtRangeBegin ? event.begin
                 : edge == kAtRangeEnd ? event.end
                                       : event.instant;
    time = {static_cast<int64_t>(value.Number(0, value.size)), field.time_domain};
  } else if (field.nested != nullptr) {
    ReadFields(*field.nested, value, event);
  }
}

bool DescribesEvent(const Field& field) {
  return (field.flags & kRoleMask) != 0 ||
         (field.nested != nullptr && field.nested->describes_event);
}

void ReadFields(const Schema& schema, Bytes payload, PayloadEvent& event) {
  if (!schema.describes_event) return;
  std::vector<uint64_t> numbers;
  size_t end = 0;  // Of the field before. After kUnknownSize, only a field's own offset finds it.
  for (const Field& field : schema.fields) {
    numbers.push_back(0);
    if (field.offset == 0 && end == kUnknownSize) continue;
    const size_t offset = field.offset != 0 ? field.offset : RoundUp(end, field.alignment);
    end = kUnknownSize;
    if (offset >= payload.size) continue;
    Bytes value{payload.start + offset, payload.size - offset};
    const bool is_pointer = (field.flags & kIsPointer) != 0;
    const size_t bytes = is_pointer ? sizeof(void*) : ValueBytes(field, value, numbers);
    if (bytes == kUnknownSize || bytes > value.size) continue;
    end = offset + bytes;
    value.size = bytes;
    numbers.back() = value.Number(0, bytes);
    if (!DescribesEvent(field)) continue;
    if (is_pointer) {
      value = {reinterpret_cast<const char*>(numbers.back()), kUnknownSize};
      if (value.start == nullptr) continue;
      value.size = ValueBytes(field, value, numbers);
    }
    if (value.size != kUnknownSize) ReadValue(field, value, event);
  }
}

}  // namespace

uint64_t ChosenOrNewId(uint64_t chosen) {
  static std::atomic<uint64_t> next_id = kFirstDynamicId;
  return chosen >= kFirstStaticId && chosen < kFirstDynamicId ? chosen : next_id++;
}

uint64_t RegisterSchema(Domain domain, const SchemaAttributes* attributes) noexcept {
  if (attributes == nullptr || attributes->entries == nullptr) return 0;
  const auto given = [&](SchemaField field) { return (attributes->fields & field) != 0; };
  uint64_t id = 0;
  Guarded([&] {
    Schema schema;
    if (given(kHasName)) schema.name = NameOf(attributes->name);
    const size_t packing = given(kHasPacking) ? attributes->packing : 0;
    for (const SchemaEntry& entry : std::span(attributes->entries, attributes->entry_count)) {
      const Field& field = schema.fields.emplace_back(MakeField(domain, entry, packing));
      schema.alignment = std::max(schema.alignment, field.alignment);
      schema.describes_event |= DescribesEvent(field);
    }
    if (attributes->type == SchemaType::kStatic) {
      schema.bytes = StructBytes(schema);
    } else if (attributes->type != SchemaType::kDynamic) {
      schema.describes_event = false;  // A union, any of whose members may be the one in use.
    }
    if (given(kHasStaticSize) && attributes->type != SchemaType::kDynamic) {
      schema.bytes = attributes->static_size;
    }
    id = AddSchema(domain, given(kHasSchemaId) ? attributes->id : 0, std::move(schema));
  });
  return id;
}

uint64_t RegisterEnum(Domain domain, const EnumAttributes* attributes) noexcept {
  if (attributes == nullptr) return 0;
  const size_t bytes = (attributes->fields & kHasEnumSize) != 0 ? attributes->size : sizeof(int);
  uint64_t id = 0;
  Guarded([&] {
    id = AddSchema(domain, (attributes->fields & kHasEnumId) != 0 ? attributes->id : 0,
                   {.bytes = bytes, .alignment = std::max<size_t>(bytes, 1)});
  });
  return id;
}

size_t PayloadBytes(Domain domain, uint64_t schema) noexcept {
  const auto found = FindSchema(domain, schema);
  return found != nullptr ? found->bytes : 0;
}

std::optional<NcclCall> ReadNcclPayload(Domain domain, const Payload& payload) noexcept {
  const auto schema = FindSchema(domain, payload.schema);
  if (schema == nullptr || payload.bytes == nullptr) return std::nullopt;
  const Bytes bytes{payload.bytes, std::min(payload.size, schema->bytes)};
  NcclCall read;
  bool has_parent = false;
  for (const Field& field : schema->fields) {
    // NCCL gives the offset of every field.
    if (field.offset > bytes.size || field.element_bytes > bytes.size - field.offset) continue;
    if (field.offset == 0 && &field != schema->fields.data()) continue;
    SetNcclField(field.of_nccl, bytes.Number(field.offset, field.element_bytes), read);
    read.is_message |= field.of_nccl == NcclField::kPeer;
    has_parent |= field.of_nccl == NcclField::kParent;
  }
  if (has_parent) read.size = read.member = -1;  // They are the parent's.
  return read;
}

PayloadEvent ReadPayloads(Domain domain, const Payload* payloads, size_t count) noexcept {
  PayloadEvent event;
  Guarded([&] {
    for (const Payload& payload : std::span(payloads, payloads != nullptr ? count : 0)) {
      if (payload.bytes == nullptr) continue;
      const Bytes bytes{payload.bytes, payload.size};
      if (std::string text = TextIn(bytes, payload.schema); !text.empty()) {
        event.fallback_name = std::move(text);
      } else if (const auto schema = FindSchema(domain, payload.schema)) {
        if (event.fallback_name.empty()) event.fallback_name = schema->name;
        ReadFields(*schema, bytes, event);
      }
    }
  });
  return event;
}

}  // namespace wg::probe::nvtx
