// What the model makes of a call's role.
#pragma once

#include "model/job/model.h"
#include "store/call_role.h"

namespace wg::model {

struct CallMeaning {
  CallKind kind;
  bool asynchronous = false;
  bool of_context = false;  // As in Call.
  bool polls = false;       // It only asks whether the wait that `kind` stands for would be over.
};

inline CallMeaning MeaningOf(store::CallRole role) {
  using enum store::CallRole;
  switch (role) {
    case kLaunch: return {CallKind::kLaunch};
    case kCopy: return {CallKind::kCopy};
    case kAsyncCopy: return {.kind = CallKind::kCopy, .asynchronous = true};
    case kDeviceSync: return {CallKind::kDeviceSync};
    case kStreamSync: return {CallKind::kStreamSync};
    case kEventSync: return {CallKind::kEventSync};
    case kStreamPoll: return {.kind = CallKind::kStreamSync, .polls = true};
    case kEventPoll: return {.kind = CallKind::kEventSync, .polls = true};
    case kEventRecord: return {CallKind::kRecord};
    case kStreamWait: return {CallKind::kStreamWait};
    case kContextRecord: return {.kind = CallKind::kRecord, .of_context = true};
    case kContextWait: return {.kind = CallKind::kStreamWait, .of_context = true};
    case kHostFunction: return {CallKind::kHostFunction};
    case kValueWait: return {CallKind::kValueWait};
    case kAllocate: return {CallKind::kAllocate};
    case kFree: return {CallKind::kFree};
    case kAsyncFree: return {.kind = CallKind::kFree, .asynchronous = true};
    case kLoad: return {CallKind::kLoad};
    default: return {CallKind::kOther};
  }
}

}  // namespace wg::model
