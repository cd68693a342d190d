// CUPTI, loaded at run time: which copy works depends on the program and the driver, not on what we
// were built with.
#pragma once

#include <cupti.h>

#include <optional>
#include <string>

#include "os/library.h"

namespace wg::nvidia {

// clang-format off
#define WG_CUPTI_FUNCTIONS(X) \
  X(GetResultString) X(GetCallbackName) X(GetDeviceId) X(GetContextId) \
  X(GetStreamIdEx) X(Subscribe) X(Unsubscribe) X(EnableCallback) X(ActivityEnable) \
  X(ActivityDisable) X(ActivityFlushAll) X(ActivityGetNextRecord) X(ActivitySetAttribute) \
  X(ActivityGetNumDroppedRecords) X(ActivityRegisterCallbacks) \
  X(ActivityRegisterTimestampCallback) X(ActivityConfigureUnifiedMemoryCounter) \
  X(GetVersion) X(EnableDomain) X(SetThreadIdType) X(ActivityGetAttribute) X(ActivityFlush) \
  X(ActivityEnableContext) X(ActivityDisableContext) X(Finalize)
// clang-format on

struct Cupti {
  // `error` receives the reason for a failure.
  static std::optional<Cupti> Load(const std::string& name, std::string& error);

  std::string ResultName(CUptiResult result) const;
  // Its CUPTI_API_VERSION.
  uint32_t ApiVersion() const;

  os::Library library;
  int cuda_major = 0;
  // NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define WG_MEMBER(name) decltype(&cupti##name) name = nullptr;
  WG_CUPTI_FUNCTIONS(WG_MEMBER)
#undef WG_MEMBER
};

}  // namespace wg::nvidia
