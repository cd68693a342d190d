// Reads an operator's inputs straight from PyTorch's memory. PyTorch's own functions for that
// allocate for every input, and may run a tensor subclass's Python code.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "probe/torch/record_function.h"

namespace wg::probe::torch {

// Appends "[32, 768]".
void AppendShape(std::span<const int64_t> sizes, std::string& text);

class InputReader {
 public:
  InputReader(int minor_version, bool has_new_strings, size_t (*count_inputs)(const Call*));

  // Equal for calls whose inputs are described alike; 0 if they cannot be read yet.
  uint64_t Hash(const Call& call);
  // Autograd's number for a call that has a hash, or -1.
  int64_t SequenceOf(const Call& call) const;
  // The c10::TensorImpl of a call whose one input is a tensor; else null.
  const void* OnlyTensorOf(const Call& call) const;
  // Appends the columns `detail` and `inputs` of the table `ranges`, with a NUL between them;
  // nothing if they cannot be read yet.
  void Describe(const Call& call, std::string& text) const;

 private:
  struct Value;
  class Tensor;

  std::span<const Value> InputsOf(const Call& call) const;
  std::span<const Value> ItemsOf(const Value& list) const;
  Tensor TensorOf(const Value& value) const;
  bool IsWholeNumber(const Value& value) const;
  bool IsRepeat(std::span<const Value> inputs, const Value& value) const;
  bool FindSizes(const Call& call);
  void AppendShapes(std::span<const Value> inputs, std::string& text) const;
  void AppendInput(const Value& value, bool with_numbers, std::string& text) const;

  size_t (*count_inputs_)(const Call*);
  uint32_t sequence_offset_;  // In at::RecordFunction. The inputs follow.
  uint32_t bool_tag_;
  uint32_t list_tag_;
  // Where a TensorImpl keeps its sizes. Builds differ, so it is found from the first tensors.
  std::atomic<uint32_t> sizes_offset_ = 0;
};

}  // namespace wg::probe::torch
