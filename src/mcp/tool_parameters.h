// What each tool takes, and the words that tell a model so. The views, filters and tables come from
// the lists that the rest of Warpglass uses.
#pragma once

#include "mcp/tools.h"

namespace wg::mcp {

Parameters TracesParameters(ToolCall& call);
Parameters ExplainParameters(ToolCall& call);
Parameters ViewParameters(ToolCall& call);
Parameters SqlParameters(ToolCall& call);
Parameters DiffParameters(ToolCall& call);

}  // namespace wg::mcp
