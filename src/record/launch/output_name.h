#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wg::record {

// Replaces %h with the host, %p with `pid`, %r with the rank (0 outside a distributed job) and %%
// with %. Throws a UsageError for any other.
std::string ExpandOutputName(std::string_view pattern, int64_t pid);

// A name in the working folder that no file has, made of `subject`, the time and `pid`.
std::string NewTraceName(std::string_view subject, int64_t pid);

}  // namespace wg::record
