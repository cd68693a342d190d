#include "model/operators/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/element_types.h"
#include "store/cell.h"

namespace wg::model {
namespace {

constexpr size_t kMostInputs = 64, kMostDimensions = 64;

// Those after the first `opening` and before the next closing bracket.
std::vector<int64_t> NumbersAfter(char opening, std::string_view item) {
  std::vector<int64_t> numbers;
  const size_t start = item.find(opening);
  if (start == item.npos) return numbers;
  item = item.substr(start + 1);
  item = item.substr(0, item.find_first_of("]})"));
  for (const char* at = item.begin(); at != item.end() && numbers.size() < kMostDimensions;) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(at, item.end(), number);
    if (error == std::errc()) numbers.push_back(std::max<int64_t>(number, 0));
    at = end == at ? at + 1 : end;
  }
  return numbers;
}

Input ParseInput(std::string_view item) {
  item.remove_prefix(std::min(item.find_first_not_of(' '), item.size()));
  Input input;
  if (item.starts_with('(')) {
    input.numbers = NumbersAfter('(', item);
    return input;
  }
  if (const size_t star = item.find('*'); star != item.npos) {
    std::from_chars(item.begin(), item.end(), input.tensors);
    item.remove_prefix(star + 1);
  }
  if (item.find("[[") != item.npos) return input;  // A list, of which the types are not known.
  input.sizes = NumbersAfter('[', item);
  input.strides = NumbersAfter('{', item);
  if (input.strides.size() != input.sizes.size()) input.strides.clear();
  if (const ElementType* type = FindElementType(item.substr(0, item.find('['))))
    input.type = type->name;
  input.repeats = item.ends_with('=');
  input.is_tensor = !input.type.empty() || !input.sizes.empty();
  return input;
}

}  // namespace

double Input::Elements() const {
  double elements = 1;
  for (const int64_t size : sizes) elements *= static_cast<double>(size);
  return elements;
}

double Input::Bytes() const {
  double bytes = BytesOfType(type);
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (strides.empty() || strides[i] != 0) bytes *= static_cast<double>(sizes[i]);
  }
  return bytes;
}

bool Input::IsChannelsLast() const { return strides.size() >= 4 && strides[1] == 1; }

std::vector<Input> ParseInputs(std::string_view text) {
  if (constexpr std::string_view kOfNvtx = "sizes = "; text.starts_with(kOfNvtx))
    text.remove_prefix(kOfNvtx.size());
  if (text.starts_with("[[")) text = text.substr(1, text.size() - 2);
  std::vector<Input> inputs;
  int64_t depth = 0;
  for (size_t start = 0, i = 0; start < text.size() && inputs.size() < kMostInputs; ++i) {
    const char letter = i < text.size() ? text[i] : ',';
    depth += letter == '[' || letter == '{' || letter == '(';
    depth -= letter == ']' || letter == '}' || letter == ')';
    if (letter != ',' || (depth > 0 && i < text.size())) continue;
    inputs.push_back(ParseInput(text.substr(start, i - start)));
    start = i + 1;
  }
  return inputs;
}

std::string ShapesOf(const std::vector<Input>& inputs) {
  std::vector<std::string> shapes;
  for (const Input& input : inputs) {
    if (!input.is_tensor) continue;
    shapes.push_back(input.tensors != 1 ? fmt::format("{} tensors", input.tensors)
                                        : fmt::format("[{}]", fmt::join(input.sizes, ", ")));
  }
  return shapes.empty() ? "" : fmt::format("[{}]", fmt::join(shapes, ", "));
}

double BytesOfType(std::string_view type) {
  const ElementType* found = FindElementType(type);
  return found != nullptr ? found->bytes : store::kNullReal;
}

}  // namespace wg::model
