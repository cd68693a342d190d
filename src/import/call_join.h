// Finds the call behind each piece of work. Both sides are sorted by correlation id and walked
// together, so the join takes no memory however far apart the source keeps them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "store/spool.h"

namespace wg::import {

// What ROCm's traces say at the call, where CUDA's say it at the work.
struct CallDetails {
  std::array<int64_t, 3> grid;
  std::array<int64_t, 3> block;
  int64_t shared_bytes;
  int64_t bytes;

  auto operator<=>(const CallDetails&) const = default;
};

// `scope` is the process, where the source gives it for both sides, or the part of a merged file.
struct JoinKey {
  int64_t scope;
  int64_t correlation;

  auto operator<=>(const JoinKey&) const = default;
};

struct JoinedCall {
  JoinKey key;
  int64_t start_ns;
  int64_t end_ns;
  int64_t process;
  int64_t thread;
  std::string_view name;
  const CallDetails* details;
  int64_t correlation;  // That of the key, unless this stands for a call that was made inside it.
};

struct ByJoinKey {
  auto operator()(const JoinedCall& call) const { return std::tie(call.key, call.start_ns); }
};
using JoinedCalls = store::Spool<JoinedCall, ByJoinKey>;

class CallFinder {
 public:
  explicit CallFinder(JoinedCalls& calls) : reader_(calls) {}

  // Null if there is none. Ask in order of key and time. Where an id was used again, the call is
  // the outermost of the last that began by `time_ns`.
  const JoinedCall* Find(const JoinKey& key, int64_t time_ns) {
    if (found_ && found_->key != key) found_.reset();
    if (!found_) ambiguous_ = false;
    for (; reader_.Peek() != nullptr && reader_.Peek()->key <= key; reader_.Pop()) {
      const JoinedCall& next = *reader_.Peek();
      if (next.key < key) continue;
      if (found_) {
        ambiguous_ |= next.process != found_->process;
        if (next.start_ns > time_ns) break;
        const bool nested = next.process == found_->process && next.thread == found_->thread &&
                            next.start_ns < found_->end_ns;
        if (nested) continue;
      }
      found_ = next;
    }
    return found_ ? &*found_ : nullptr;
  }

  // Whether another process used the id of the call just found.
  bool ambiguous() const { return ambiguous_; }

 private:
  JoinedCalls::Reader reader_;
  std::optional<JoinedCall> found_;
  bool ambiguous_ = false;
};

}  // namespace wg::import
