// The methods of the Model Context Protocol. No answer depends on an earlier message, so clients
// that begin with `initialize` and those that name a version in each request are served alike.
#pragma once

#include <string>

#include "mcp/message.h"
#include "mcp/traces.h"

namespace wg::mcp {

// The only method that reads traces, and so the only one that may take long.
inline constexpr const char* kCallMethod = "tools/call";

// One line of JSON, without its end. Empty if no message wants an answer.
std::string Respond(const Line& line, Traces& traces);

}  // namespace wg::mcp
