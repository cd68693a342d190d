// Between the probe and its observer of PyTorch. The observer is a library of its own because it
// shares containers and exceptions with PyTorch, so it must use the program's libstdc++, which the
// probe must not need.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wg::probe::torch {

inline constexpr const char* kLibrary = "libwarpglass_torch.so";
inline constexpr const char* kEntryPoint = "warpglass_observe_torch";

// None of these throws.
struct Recorder {
  bool (*capturing)();
  void (*push_operator)(const char* name_nul_shapes, size_t size);
  void (*pop_operator)();
  uint64_t (*start_range)(const char* name);
  void (*end_range)(uint64_t id);
};

// Returns null, or the name of a function that `libtorch`, a handle from dlopen, lacks.
using Observe = const char*(void* libtorch, const Recorder* recorder);

}  // namespace wg::probe::torch
