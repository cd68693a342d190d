#include "mcp/protocol.h"

#include <algorithm>
#include <array>

#include "base/abridged.h"
#include "base/inert.h"
#include "base/json.h"
#include "mcp/tools.h"

namespace wg::mcp {
namespace {

// The newest first. It is the only one that has no `initialize`.
constexpr std::array<std::string_view, 5> kVersions{"2026-07-28", "2025-11-25", "2025-06-18",
                                                    "2025-03-26", "2024-11-05"};
constexpr size_t kMaxQuotedBytes = 100;
constexpr size_t kMaxFailureBytes = 2000;

std::string TextParam(const nlohmann::json& params, const std::string& name) {
  const nlohmann::json& value = MemberOf(params, name);
  if (value.is_string()) return value.get<std::string>();
  throw ProtocolError{ErrorCode::kInvalidParams, name + " must be a string."};
}

// Whether the request says that it is of the newest version.
bool IsStateless(const Message& message) {
  const std::string key = "io.modelcontextprotocol/protocolVersion";
  const nlohmann::json& meta = MemberOf(message.params, "_meta");
  if (!meta.contains(key)) return false;
  const std::string version = TextParam(meta, key);
  if (std::ranges::count(kVersions, version) == 0) {
    JsonWriter data;
    data.BeginObject().Array("supported", kVersions);
    data.Member("requested", Abridged(version, kMaxQuotedBytes)).End();
    throw ProtocolError{ErrorCode::kUnsupportedVersion, "that version of MCP is not supported.",
                        data.Take()};
  }
  return version == kVersions[0];
}

void WriteServerInfo(JsonWriter& result) {
  result.BeginObject().Member("name", "warpglass").Member("version", WARPGLASS_VERSION).End();
}

void WriteCapabilities(JsonWriter& result) {
  result.Key("capabilities").BeginObject().Key("tools").BeginObject().End().End();
  result.Member("instructions", Instructions());
}

void Initialize(const Message& message, JsonWriter& result) {
  const auto offered = std::span(kVersions).subspan(1);
  const auto agreed = std::ranges::find(offered, TextParam(message.params, "protocolVersion"));
  result.Member("protocolVersion", agreed != offered.end() ? *agreed : offered[0]);
  WriteCapabilities(result);
  WriteServerInfo(result.Key("serverInfo"));
}

void CallTool(const Message& message, Traces& traces, JsonWriter& result) {
  const std::string name = TextParam(message.params, "name");
  const auto tool = std::ranges::find(Tools(), name, &Tool::name);
  if (tool == Tools().end()) {
    throw ProtocolError{ErrorCode::kInvalidParams,
                        "there is no tool " + Abridged(name, kMaxQuotedBytes) + "."};
  }
  const nlohmann::json& arguments = MemberOf(message.params, "arguments");
  if (!arguments.is_object() && !arguments.is_null()) {
    throw ProtocolError{ErrorCode::kInvalidParams, "arguments must be an object."};
  }
  std::string text;
  bool failed = false;
  try {
    text = tool->Call(arguments, traces);
  } catch (const std::exception& error) {
    text = Abridged(InertLines(error.what()), kMaxFailureBytes);
    failed = true;
  }
  result.Key("content").BeginArray().BeginObject().Member("type", "text").Member("text", text);
  result.End().End().Member("isError", failed);
}

std::string ResultOf(const Message& message, Traces& traces) {
  if (message.error) throw ProtocolError(*message.error);
  const bool discovers = message.method == "server/discover";
  const bool lists = message.method == "tools/list";
  const bool stateless = IsStateless(message) || discovers;
  JsonWriter result;
  result.BeginObject();
  if (message.method == "initialize") {
    Initialize(message, result);
  } else if (discovers) {
    WriteCapabilities(result.Array("supportedVersions", kVersions));
  } else if (lists) {
    result.Key("tools").BeginArray();
    for (const Tool& tool : Tools()) tool.WriteDefinition(result);
    result.End();
  } else if (message.method == kCallMethod) {
    CallTool(message, traces, result);
  } else if (message.method != "ping") {
    throw ProtocolError{ErrorCode::kUnknownMethod,
                        "there is no method " + Abridged(message.method, kMaxQuotedBytes) + "."};
  }
  if (stateless) {
    result.Member("resultType", "complete");
    if (discovers || lists) result.Member("ttlMs", 0).Member("cacheScope", "private");
    WriteServerInfo(result.Key("_meta").BeginObject().Key("io.modelcontextprotocol/serverInfo"));
    result.End();
  }
  return result.End().Take();
}

void WriteResponse(const Message& message, Traces& traces, JsonWriter& response) {
  response.BeginObject().Member("jsonrpc", "2.0").Key("id").Raw(message.id);
  try {
    const std::string result = ResultOf(message, traces);
    response.Key("result").Raw(result);
  } catch (const ProtocolError& error) {
    response.Key("error").BeginObject().Member("code", static_cast<int>(error.code));
    response.Member("message", error.message);
    if (!error.data.empty()) response.Key("data").Raw(error.data);
    response.End();
  }
  response.End();
}

}  // namespace

std::string Respond(const Line& line, Traces& traces) {
  JsonWriter responses;
  for (const Message& message : line.messages) {
    if (!message.id.empty()) WriteResponse(message, traces, responses);
  }
  const std::string text = responses.Take();
  return line.is_batch && !text.empty() ? "[" + text + "]" : text;
}

}  // namespace wg::mcp
