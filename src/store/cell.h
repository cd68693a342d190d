// The kinds of value that a column can hold. Each has a null, which is also its default: a figure
// that was not measured is empty, never 0.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace wg::store {

inline constexpr int64_t kNull = std::numeric_limits<int64_t>::min();
inline constexpr double kNullReal = std::numeric_limits<double>::quiet_NaN();

// Times lie within this distance of 0, so the difference of two never overflows.
inline constexpr int64_t kMaxTimeNs = (int64_t{1} << 62) - 1;
inline constexpr size_t kMaxTextBytes = 1 << 20;

// Any bytes, not owned; the empty text is the null. In rows that were read from a trace, `view`
// lives as long as the trace, and equal texts have equal ids below Trace::text_count().
struct Text {
  constexpr Text() = default;
  constexpr Text(std::string_view text) : view(text) {}
  constexpr Text(const char* text) : view(text) {}
  Text(const std::string& text) : view(text) {}

  bool empty() const { return view.empty(); }
  friend bool operator==(const Text& left, const Text& right) { return left.view == right.view; }

  std::string_view view;
  uint32_t id = 0;
};

// The numbers are stored in files. A process or device is an integer that names a row of that
// table; the kind lets a merge renumber it wherever it stands.
enum class CellKind : uint8_t {
  kInt = 0,
  kTime = 1,
  kReal = 2,
  kText = 3,
  kProcess = 4,
  kDevice = 5
};

template <CellKind kKind>
struct Cell {
  using Type = int64_t;
  static constexpr Type kEmpty = kNull;
};
template <>
struct Cell<CellKind::kReal> {
  using Type = double;
  static constexpr Type kEmpty = kNullReal;
};
template <>
struct Cell<CellKind::kText> {
  using Type = Text;
  static constexpr Type kEmpty{};
};

}  // namespace wg::store
