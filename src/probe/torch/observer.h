// Between the probe and its observer of PyTorch. The observer is a library of its own because it
// shares containers and exceptions with PyTorch, so it must use the program's libstdc++, which the
// probe must not need.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>

namespace wg::probe::torch {

inline constexpr const char* kLibrary = "libwarpglass_torch.so";
inline constexpr const char* kEntryPoint = "warpglass_observe_torch";

// The releases of PyTorch 2 whose memory the observer knows how to read.
inline constexpr int kOldestMinor = 1, kNewestMinor = 14;

// An operator that begins. A program repeats the same calls, so its text is made only when its key
// is new to the thread.
struct Operator {
  uint64_t key;      // A hash of that text; 0 if there is none.
  int64_t sequence;  // Autograd's number, or -1.
  bool is_forward;
  const void* call;
  // Returns the text of a wire::Operator, cut to the size of `text`.
  size_t (*describe)(const void* call, char* text, size_t size);
};

// None of these throws. The first returns false if nothing of this process is recorded.
struct Recorder {
  bool (*begin_operator)(const Operator& begun);
  void (*end_operator)();
  uint64_t (*start_range)(const char* name);  // 0 if it is not recorded.
  void (*end_range)(uint64_t id);
  void (*on_gradient)(const void* tensor);  // A c10::TensorImpl that a parameter is about to get.
};

// Where a thread is, by the operators that it has begun and not ended.
struct Position {
  const char* op = "";  // It lasts as long as that operator.
  bool in_backward = false;
  bool in_optimizer = false;
  bool accumulates_gradient = false;
};

struct Observation {
  const char* missing = nullptr;  // A function that PyTorch lacks. Then nothing is observed.
  bool known_version = false;
  // Operators start off, and then cost nothing. Null if nothing is observed.
  void (*report_operators)(bool on) = nullptr;
  bool has_inputs = false;
  pthread_mutex_t* callback_lock = nullptr;  // A fork must hold it. Null if it was not found.
  // While that is on, `position` knows where the calling thread is. Null for an unknown version.
  void (*follow_operators)(bool on) = nullptr;
  Position (*position)() = nullptr;
};

// `libtorch` is a handle from dlopen. A version that is not known is left alone, unless `insist`
// is set: then its operators have only names and shapes.
using Observe = Observation(void* libtorch, const Recorder* recorder, bool insist);

}  // namespace wg::probe::torch
