// The small objects of rocprofv3's JSON, some of which its database holds too.
#pragma once

#include <string_view>

#include "import/assembler.h"
#include "import/rocprof/records.h"

namespace wg::import::rocprof {

// The raw text of an object's member; empty if it has none.
std::string_view MemberOf(std::string_view object, std::string_view key);
// The number in {"handle": 5}, or a plain number.
int64_t HandleOf(std::string_view value);

Agent AgentOf(std::string_view object, Assembler& assembler);

}  // namespace wg::import::rocprof
