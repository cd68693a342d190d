// The types and functions of PyTorch's RecordFunction. The observer binds the functions.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

namespace wg::probe::torch {

struct Call;  // at::RecordFunction

// at::ObserverContext, which PyTorch keeps from a call's start to its end and then deletes.
struct Context {
  explicit Context(uint64_t started) : range(started) {}
  virtual ~Context() = default;
  uint64_t range;
};

// at::RecordScope
enum Scope { kFunction = 0, kBackwardFunction = 1, kScriptFunction = 2, kUser = 7, kScopes = 10 };

// at::RecordFunctionCallback
struct Callback {
  std::unique_ptr<Context> (*start)(const Call&);
  void (*end)(const Call&, Context*);
  double sampling_probability = 1;
  std::array<bool, kScopes> scopes{};
  bool needs_inputs = false;
  std::array<bool, 29> rest{};  // More flags, and room for those to come.
};

inline const char* (*name_of)(const Call*);
inline uint64_t (*add_callback)(Callback);
inline void (*disable_callback)(uint64_t);
inline void (*enable_callback)(uint64_t);

}  // namespace wg::probe::torch
