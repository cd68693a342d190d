// Reads JSON-RPC 2.0 messages as MCP sends them over standard streams: one on each line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace wg::mcp {

inline constexpr size_t kMaxLineBytes = 256 << 10;
inline constexpr int kMaxNesting = 32;
inline constexpr size_t kMaxBatchMessages = 16;
// An answer repeats the id, so it needs a bound too.
inline constexpr size_t kMaxIdBytes = 256;

enum class ErrorCode : int16_t {
  kNotJson = -32700,
  kInvalidRequest = -32600,
  kUnknownMethod = -32601,
  kInvalidParams = -32602,
  kUnsupportedVersion = -32022,
};

// An error of the protocol. A tool that fails has a result instead, which the model gets to read.
struct ProtocolError {
  ErrorCode code;
  std::string message;
  std::string data;  // JSON, if there is any.
};

struct Message {
  // As JSON: "null" if it could not be read, and empty if the message wants no answer.
  std::string id;
  std::string method;
  nlohmann::json params = nlohmann::json::object();
  std::optional<ProtocolError> error;  // Why it is no valid request.
};

struct Line {
  std::vector<Message> messages;  // None for a blank line, and several only in a batch.
  bool is_batch = false;
};

// Nothing at the end of the input. Any bytes give a line, in bounded memory.
std::optional<Line> ReadLine(std::FILE* input);

// As in Message. Nothing if the value cannot be an id.
std::optional<std::string> IdOf(const nlohmann::json& value);

// Null if `object` lacks that member or is no object.
const nlohmann::json& MemberOf(const nlohmann::json& object, std::string_view name);

}  // namespace wg::mcp
