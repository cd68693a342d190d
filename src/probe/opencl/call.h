#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "probe/opencl/dispatch.h"
#include "probe/thread_state.h"

namespace wg::probe::opencl {

// The calling thread's state if a call that begins now is to be recorded, else null.
ThreadState* RecordingThread();

// The two records of one call.
class Call {
 public:
  struct Start {
    const char* name;
    wire::Role role = wire::Role::kOther;
    uint16_t device = 0;
    const char* kernel = nullptr;
  };

  Call(ThreadState& thread, const Start& start);
  // Returns the time.
  uint64_t End(wire::Exit exit);

  uint32_t correlation() const { return correlation_; }
  uint64_t start_ticks() const { return start_ticks_; }

 private:
  ThreadState& thread_;
  uint32_t correlation_;
  uint64_t start_ticks_;
};

// Calls `function` and gets its status, whether it returns that or gives it through a pointer for
// which the program may have passed null.
template <class Result, class... Parameters>
Result Invoke(Result (*function)(Parameters...), std::tuple<Parameters...> arguments,
              cl_int& status) {
  if constexpr (std::is_same_v<Result, cl_int>) {
    return status = std::apply(function, arguments);
  } else if constexpr ((std::is_same_v<Parameters, cl_int*> || ...)) {
    cl_int*& error = std::get<sizeof...(Parameters) - 1>(arguments);
    if (error == nullptr) error = &status;
    const Result result = std::apply(function, arguments);
    status = *error;
    return result;
  } else {
    return std::apply(function, arguments);
  }
}

// Records a call that leaves no work behind. `exit` is what is known of its end beforehand.
template <class Result, class... Parameters>
Result Record(ThreadState& thread, const Call::Start& start, wire::Exit exit,
              Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  Call call(thread, start);
  if constexpr (std::is_void_v<Result>) {
    function(arguments...);
    call.End(exit);
  } else {
    const Result result = Invoke(function, {arguments...}, exit.result);
    call.End(exit);
    return result;
  }
}

}  // namespace wg::probe::opencl
