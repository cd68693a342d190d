// The layouts of payloads, as the program registers them. Of a payload the probe reads only what
// makes the event: its name and, if it is submitted after the fact, its times. Of NCCL's payloads
// it also reads the numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/nccl_fields.h"
#include "probe/nvtx/payload_abi.h"
#include "probe/range_stacks.h"
#include "wire/records.h"

namespace wg::probe::nvtx {

// The id that the program chose, if it is a valid choice, or else a new one.
uint64_t ChosenOrNewId(uint64_t chosen);

// Both return the id, or 0 for a failure.
uint64_t RegisterSchema(Domain domain, const SchemaAttributes* attributes) noexcept;
uint64_t RegisterEnum(Domain domain, const EnumAttributes* attributes) noexcept;

// The size of each payload of that schema. 0 if it varies or is not known.
size_t PayloadBytes(Domain domain, uint64_t schema) noexcept;

struct Timestamp {
  int64_t value;
  uint64_t time_domain;  // Or a TimestampType.
};

struct PayloadEvent {
  const std::string& name() const { return message.empty() ? fallback_name : message; }

  std::string message;        // From an entry that is flagged as the event's message.
  std::string fallback_name;  // A payload that is just a string, or else the schema's name.
  std::optional<Timestamp> begin, end, instant;
};

PayloadEvent ReadPayloads(Domain domain, const Payload* payloads, size_t count) noexcept;

inline bool IsNccl(Domain domain) { return domain != nullptr && *domain == kNcclDomain; }
struct NcclCall : wire::NcclPayload {
  bool is_message = false;
};
// Nothing if its schema is not known.
std::optional<NcclCall> ReadNcclPayload(Domain domain, const Payload& payload) noexcept;

}  // namespace wg::probe::nvtx
