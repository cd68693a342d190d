// An MCP server over a pair of streams. docs/mcp.md describes what it offers.
#pragma once

#include <cstdio>

#include "mcp/traces.h"

namespace wg::mcp {

// Returns at the end of the input, once all that was asked is answered. Throws an Error only if the
// output cannot be written.
void Serve(Traces& traces, std::FILE* input, std::FILE* output);

}  // namespace wg::mcp
