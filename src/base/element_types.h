// The types of a tensor's elements, under the names that PyTorch's traces have for them.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace wg {

struct ElementType {
  std::string_view name;
  std::string_view in_cpp;   // As its profiler writes an operator's inputs.
  std::string_view in_enum;  // As it writes a collective's.
  int bytes;
};

inline constexpr std::array<ElementType, 14> kElementTypes{{
    {"float32", "float", "Float", 4},
    {"bfloat16", "c10::BFloat16", "BFloat16", 2},
    {"float16", "c10::Half", "Half", 2},
    {"float64", "double", "Double", 8},
    {"float8_e4m3fn", "c10::Float8_e4m3fn", "Float8_e4m3fn", 1},
    {"float8_e5m2", "c10::Float8_e5m2", "Float8_e5m2", 1},
    {"int64", "long int", "Long", 8},
    {"int32", "int", "Int", 4},
    {"int16", "short int", "Short", 2},
    {"int8", "signed char", "Char", 1},
    {"uint8", "unsigned char", "Byte", 1},
    {"bool", "bool", "Bool", 1},
    {"complex64", "c10::complex<float>", "ComplexFloat", 8},
    {"complex128", "c10::complex<double>", "ComplexDouble", 16},
}};

// Nullptr if it is not known.
inline const ElementType* FindElementType(std::string_view written) {
  if (written == "long") written = "int64";
  const auto* found = std::ranges::find_if(kElementTypes, [&](const ElementType& type) {
    return written == type.name || written == type.in_cpp || written == type.in_enum;
  });
  return found != kElementTypes.end() ? found : nullptr;
}

}  // namespace wg
