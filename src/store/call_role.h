// What a function of CUDA, HIP or OpenCL does: the `role` column of `api_calls`.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wg::store {

// Every Trace gives the word for a role the role's own number as its text id, so a loaded `role`
// column can be cast to this. Any other id is a role that a later version wrote.
enum class CallRole : uint32_t {
  kOther = 1,
  kLaunch,
  kCopy,
  kAsyncCopy,
  kDeviceSync,
  kStreamSync,
  kEventSync,
  kStreamPoll,  // A poll asks whether the sync would return at once.
  kEventPoll,
  kEventRecord,
  kStreamWait,
  kContextRecord,  // These two record or wait for an event in all streams at once.
  kContextWait,
  kHostFunction,
  kValueWait,  // Or for a semaphore.
  kAllocate,
  kFree,
  kAsyncFree,
  kLoad,  // Of a module or the driver itself.
};

inline constexpr auto kCallRoleWords = std::to_array<std::string_view>(
    {"other", "launch", "copy", "async copy", "device sync", "stream sync", "event sync",
     "stream poll", "event poll", "event record", "stream wait", "context record", "context wait",
     "host function", "value wait", "allocate", "free", "async free", "load"});

inline std::string_view WordFor(CallRole role) {
  return kCallRoleWords[static_cast<size_t>(role) - 1];
}

// `name` has no version suffix. This tries many patterns, so ask once for each name.
CallRole RoleOfCall(std::string_view name);

}  // namespace wg::store
