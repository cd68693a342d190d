// What an agent can call. A new tool is two functions and an entry in tools.cpp.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "mcp/answer.h"
#include "mcp/parameters.h"
#include "mcp/traces.h"

namespace wg::mcp {

// The arguments of a call of any tool.
struct ToolCall {
  std::string trace;
  std::string before;
  std::string query;
  std::string describe;
  session::Request request;
  AnswerOptions options;
};

struct Tool {
  // Its entry in `tools/list`.
  void WriteDefinition(JsonWriter& out) const;
  // The answer's text. Throws an Error whose message is for the model.
  std::string Call(const nlohmann::json& arguments, Traces& traces) const;

  std::string_view name;
  Parameters (*declare)(ToolCall&);
  std::string (*run)(ToolCall&, Traces&);
  std::string_view description;
};

std::span<const Tool> Tools();

// What a model should know about all of them.
std::string Instructions();

}  // namespace wg::mcp
