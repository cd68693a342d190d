#include "import/rocprof/json_values.h"

#include <fmt/core.h>

#include <array>
#include <string>

#include "import/json/scanner.h"
#include "import/json/values.h"
#include "import/words.h"

namespace wg::import::rocprof {
namespace {

// As rocminfo prints it: the first eight bytes, as a little-endian number.
std::string UuidOf(std::string_view object) {
  uint64_t uuid = 0;
  json::Scanner scanner(MemberOf(object, "bytes"));
  scanner.Members([&](std::string_view key) {
    const int64_t place = NumberIn(key), byte = json::IntOf(scanner.Value());
    if (place >= 0 && place < 8) uuid |= uint64_t{static_cast<uint8_t>(byte)} << 8 * place;
  });
  return uuid == 0 ? "" : fmt::format("GPU-{:016x}", uuid);
}

}  // namespace

std::string_view MemberOf(std::string_view object, std::string_view key) {
  std::string_view found;
  json::Scanner scanner(object);
  scanner.Members([&](std::string_view member) {
    const std::string_view value = scanner.Value();
    if (member == key) found = value;
  });
  return found;
}

int64_t HandleOf(std::string_view value) {
  return json::IntOf(value.starts_with('{') ? MemberOf(value, "handle") : value);
}

Agent AgentOf(std::string_view object, Assembler& assembler) {
  constexpr int64_t kCpu = 1;
  Agent agent;
  std::string storage, uuid;
  int64_t gpu_id = kNull;
  json::Scanner scanner(object);
  scanner.Members([&](std::string_view key) {
    const std::string_view value = scanner.Value();
    const int64_t number = json::IntOf(value);
    if (key == "type") agent.is_gpu = number != kCpu;
    if (key == "logical_node_type_id" || key == "gpu_index") agent.number = number;
    if (key == "product_name") agent.name = assembler.Keep(json::TextOf(value, storage));
    if (key == "uuid") uuid = UuidOf(value);
    if (key == "gpu_id") gpu_id = number;
    if (key == "cu_count") agent.compute_units = number;
    if (key == "wave_front_size") agent.wave_size = number;
    if (key == "max_waves_per_cu") agent.waves_per_unit = number;
    if (key == "lds_size_in_kb") agent.lds_kib = number;
    if (key == "max_engine_clk_fcompute") agent.clock_mhz = number;
  });
  if (uuid.empty() && gpu_id > 0) uuid = fmt::format("KFD-{}", gpu_id);
  agent.uuid = assembler.Keep(uuid);
  return agent;
}

}  // namespace wg::import::rocprof
