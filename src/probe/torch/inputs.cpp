#include "probe/torch/inputs.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <string_view>
#include <utility>

#include "probe/stacks/hash.h"

namespace wg::probe::torch {
namespace {

using stacks::Mix;

// In c10::TensorImpl, from its number of dimensions. Up to five sizes and strides lie in place.
constexpr size_t kElementsOffset = 96, kTypeOffset = 104;
constexpr uint64_t kDimensionsInPlace = 5;
// An object's reference counts take 16 bytes in older builds, and 8 in newer ones.
constexpr uint32_t kWideSizesOffset = 72;
constexpr std::array<uint32_t, 3> kSizesOffsets = {56, 64, kWideSizesOffset};
constexpr uint32_t kTensorTag = 1, kIntTag = 5;

// Convolutions and attention have this many inputs, and their numbers decide their cost. Those of
// simpler operators, such as the bounds of a slice, would only make every call's text differ.
constexpr size_t kFewestWithNumbers = 7;
constexpr size_t kMaxShapesBytes = 1000;  // An optimizer's step takes every tensor of the model.

// By c10::ScalarType.
constexpr std::array<std::string_view, 25> kTypes = {
    "uint8",   "int8",      "int16",       "int32",        "int64", "float16", "float32",
    "float64", "complex32", "complex64",   "complex128",   "bool",  "qint8",   "quint8",
    "qint32",  "bfloat16",  "other",       "other",        "other", "other",   "other",
    "other",   "other",     "float8_e5m2", "float8_e4m3fn"};

template <class Type>
Type At(const void* object, size_t offset) {
  Type value;
  std::memcpy(&value, static_cast<const char*>(object) + offset, sizeof(Type));
  return value;
}

void AppendNumber(int64_t number, std::string& text) {
  std::array<char, 24> digits{};
  text.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void AppendNumbers(std::span<const int64_t> numbers, const char* separator, std::string& text) {
  for (const char* before = ""; const int64_t number : numbers) {
    text += std::exchange(before, separator);
    AppendNumber(number, text);
  }
}

}  // namespace

// c10::IValue
struct InputReader::Value {
  int64_t number() const { return tag == kIntTag ? payload : payload & 1; }
  const char* object() const { return At<const char*>(this, 0); }

  int64_t payload;
  uint32_t tag;
};

class InputReader::Tensor {
 public:
  explicit Tensor(const char* dimensions) : at_(dimensions) {}

  std::span<const int64_t> sizes() const { return {numbers(), dimensions()}; }
  std::span<const int64_t> strides() const {
    return {numbers() + std::max(dimensions(), kDimensionsInPlace), dimensions()};
  }
  int64_t elements() const { return At<int64_t>(at_, kElementsOffset); }
  uint16_t type() const { return At<uint16_t>(at_, kTypeOffset); }
  // An absent tensor looks like an empty one.
  bool is_defined() const { return dimensions() != 1 || sizes()[0] != 0; }

  bool IsContiguous() const {
    uint64_t expected = 1;
    for (size_t i = dimensions(); i-- > 0;) {
      if (sizes()[i] != 1 && static_cast<uint64_t>(strides()[i]) != expected) return false;
      expected *= sizes()[i];
    }
    return true;
  }
  // Whether this looks like the sizes of a tensor with several elements. It follows no pointer.
  bool IsPlausible() const {
    if (dimensions() == 0 || dimensions() > kDimensionsInPlace) return false;
    uint64_t product = 1;
    for (const int64_t size : sizes()) product *= size;
    return elements() > 1 && product == static_cast<uint64_t>(elements());
  }
  void AppendType(std::string& text) const {
    text += type() < kTypes.size() ? kTypes[type()] : "other";
  }

 private:
  uint64_t dimensions() const { return At<uint64_t>(at_, 0); }
  const int64_t* numbers() const {
    return dimensions() > kDimensionsInPlace ? At<const int64_t*>(at_, 8)
                                             : reinterpret_cast<const int64_t*>(at_ + 8);
  }

  const char* at_;
};

void AppendShape(std::span<const int64_t> sizes, std::string& text) {
  text += '[';
  AppendNumbers(sizes, ", ", text);
  text += ']';
}

// PyTorch 2.9 put a tag for unsigned numbers before these.
InputReader::InputReader(int minor_version, bool has_new_strings,
                         size_t (*count_inputs)(const Call*))
    : count_inputs_(count_inputs),
      sequence_offset_(has_new_strings ? 200 : 176),
      bool_tag_(minor_version < 9 ? 9 : 10),
      list_tag_(bool_tag_ + 4) {}

int64_t InputReader::SequenceOf(const Call& call) const {
  return At<int64_t>(&call, sequence_offset_);
}

std::span<const InputReader::Value> InputReader::InputsOf(const Call& call) const {
  return {At<const Value*>(&call, sequence_offset_ + 8), At<size_t>(&call, sequence_offset_ + 16)};
}

const void* InputReader::OnlyTensorOf(const Call& call) const {
  const std::span<const Value> inputs = InputsOf(call);
  const bool fits = inputs.size() == 1 && count_inputs_(&call) == 1 && inputs[0].tag == kTensorTag;
  return fits ? inputs[0].object() : nullptr;
}

std::span<const InputReader::Value> InputReader::ItemsOf(const Value& list) const {
  const size_t offset = sizes_offset_ == kWideSizesOffset ? 24 : 16;
  return {At<const Value*>(list.object(), offset), At<const Value*>(list.object(), offset + 8)};
}

InputReader::Tensor InputReader::TensorOf(const Value& value) const {
  return Tensor(value.object() + sizes_offset_.load(std::memory_order_relaxed));
}

bool InputReader::IsWholeNumber(const Value& value) const {
  return value.tag == kIntTag || value.tag == bool_tag_;
}

// Whether it is the same tensor, or list of them, as the input before it, as in x * x.
bool InputReader::IsRepeat(std::span<const Value> inputs, const Value& value) const {
  const auto tensor_of = [&](const Value& input) -> const char* {
    const auto items = input.tag == list_tag_ ? ItemsOf(input) : std::span(&input, 1);
    return !items.empty() && items[0].tag == kTensorTag ? items[0].object() : nullptr;
  };
  return &value != inputs.data() && tensor_of(value) != nullptr &&
         tensor_of(value) == tensor_of((&value)[-1]);
}

// Until this has worked no pointer is followed, so a build with another layout comes to no harm.
bool InputReader::FindSizes(const Call& call) {
  const std::span<const Value> inputs = InputsOf(call);
  if (inputs.size() != count_inputs_(&call)) return false;
  for (const Value& value : inputs) {
    if (value.tag != kTensorTag) continue;
    for (const uint32_t offset : kSizesOffsets) {
      if (!Tensor(value.object() + offset).IsPlausible()) continue;
      sizes_offset_ = offset;
      return true;
    }
  }
  return false;
}

uint64_t InputReader::Hash(const Call& call) {
  const std::span<const Value> inputs = InputsOf(call);
  if (sizes_offset_.load(std::memory_order_relaxed) == 0 && !FindSizes(call)) return 0;
  const bool with_numbers = inputs.size() >= kFewestWithNumbers;
  uint64_t hash = inputs.size();
  const auto add = [&](const Value& value) {
    if (value.tag == kTensorTag) {
      const Tensor tensor = TensorOf(value);
      hash = Mix(hash, tensor.type() | tensor.sizes().size() << 16);
      for (size_t i = 0; i < tensor.sizes().size(); ++i)
        hash = Mix(hash, tensor.sizes()[i] ^ (static_cast<uint64_t>(tensor.strides()[i]) << 30));
    } else {
      hash = Mix(hash, with_numbers && IsWholeNumber(value) ? value.number() : ~value.tag);
    }
  };
  for (const Value& value : inputs) {
    if (value.tag == list_tag_) std::ranges::for_each(ItemsOf(value), add);
    add(value);
    hash += IsRepeat(inputs, value) ? 2 : 0;
  }
  return hash | 1;
}

// As PyTorch's profiler writes them, with the tensors of a list one after another.
void InputReader::AppendShapes(std::span<const Value> inputs, std::string& text) const {
  const size_t limit = text.size() + kMaxShapesBytes;
  const char* before = "[";
  const auto append = [&](const Value& value) {
    if (text.size() > limit) return;
    text += std::exchange(before, ", ");
    const bool has_shape = value.tag == kTensorTag && TensorOf(value).is_defined();
    AppendShape(has_shape ? TensorOf(value).sizes() : std::span<const int64_t>(), text);
    if (text.size() > limit) text += ", ...";
  };
  for (const Value& value : inputs) {
    const auto items = value.tag == list_tag_ ? ItemsOf(value) : std::span<const Value>();
    if (!items.empty() && items[0].tag == kTensorTag) {
      std::ranges::for_each(items, append);
    } else {
      append(value);
    }
  }
  if (!inputs.empty()) text += ']';
}

void InputReader::AppendInput(const Value& value, bool with_numbers, std::string& text) const {
  const auto items = value.tag == list_tag_ ? ItemsOf(value) : std::span<const Value>();
  if (value.tag == kTensorTag && TensorOf(value).is_defined()) {
    const Tensor tensor = TensorOf(value);
    tensor.AppendType(text);
    text += '[';
    AppendNumbers(tensor.sizes(), ",", text);
    text += ']';
    if (tensor.IsContiguous()) return;
    text += '{';
    AppendNumbers(tensor.strides(), ",", text);
    text += '}';
  } else if (!items.empty() && items[0].tag == kTensorTag) {
    uint64_t elements = 0;
    for (const Value& item : items)
      elements += item.tag == kTensorTag ? TensorOf(item).elements() : 0;
    AppendNumber(std::ssize(items), text);
    text += '*';
    TensorOf(items[0]).AppendType(text);
    text += '[';
    AppendNumber(static_cast<int64_t>(elements), text);
    text += ']';
  } else if (with_numbers &&
             (IsWholeNumber(value) || (!items.empty() && IsWholeNumber(items[0])))) {
    const char* before = "(";
    for (const Value& item : items.empty() ? std::span(&value, 1) : items) {
      text += std::exchange(before, ",");
      AppendNumber(item.number(), text);
    }
    text += ')';
  } else {
    text += '-';
  }
}

void InputReader::Describe(const Call& call, std::string& text) const {
  if (sizes_offset_ == 0) return;
  const std::span<const Value> inputs = InputsOf(call);
  AppendShapes(inputs, text);
  text += '\0';
  size_t end = text.size();
  for (const char* before = ""; const Value& value : inputs) {
    text += std::exchange(before, ", ");
    AppendInput(value, inputs.size() >= kFewestWithNumbers, text);
    if (text.back() == '-') continue;
    if (IsRepeat(inputs, value)) text += '=';
    end = text.size();
  }
  text.resize(end);
}

}  // namespace wg::probe::torch
