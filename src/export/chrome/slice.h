// Where and how a row is drawn.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "store/back_ends.h"
#include "store/schema.h"

namespace wg::exports::chrome {

// A thread of a process, or a process's stream on a device. Any number may be null.
struct Track {
  bool on_device = false;
  int64_t device = store::kNull;
  int64_t process = store::kNull;
  int64_t thread_or_stream = store::kNull;

  auto operator<=>(const Track&) const = default;
};

struct Slice {
  std::string_view category;  // PyTorch's, which other tools know.
  Track track;
  int64_t start_ns;
  int64_t end_ns;
};

template <class Row>
concept WorkRow = requires(Row row) { row.call_start_ns; };

template <class Row>
concept HostRow = std::is_same_v<Row, store::CallRow> || std::is_same_v<Row, store::RangeRow> ||
                  std::is_same_v<Row, store::OverheadRow>;

inline std::string_view CategoryOf(const store::KernelRow&) { return "kernel"; }
inline std::string_view CategoryOf(const store::CopyRow&) { return "gpu_memcpy"; }
inline std::string_view CategoryOf(const store::MemsetRow&) { return "gpu_memset"; }
inline std::string_view CategoryOf(const store::GraphRow&) { return "gpu_graph"; }
inline std::string_view CategoryOf(const store::OverheadRow&) { return "overhead"; }
inline std::string_view CategoryOf(const store::CallRow& call) {
  return store::TraitsOf(call.api.view).chrome_category;
}
inline std::string_view CategoryOf(const store::RangeRow& range) {
  if (range.kind == "python") return "python_function";
  return range.kind == "operator" ? "cpu_op" : "user_annotation";
}

// Nothing for a row that is no slice. A call or range that never ended lasts until `last_ns`.
template <class Row>
std::optional<Slice> SliceOf(const Row& row, int64_t last_ns) {
  if constexpr (WorkRow<Row>) {
    if (row.start_ns == store::kNull || row.end_ns < row.start_ns) return std::nullopt;
    return Slice{
        CategoryOf(row), {true, row.device, row.process, row.stream}, row.start_ns, row.end_ns};
  } else if constexpr (HostRow<Row>) {
    const int64_t end_ns = row.end_ns == store::kNull ? last_ns : row.end_ns;
    if (row.start_ns == store::kNull || end_ns < row.start_ns) return std::nullopt;
    return Slice{CategoryOf(row),
                 {.process = row.process, .thread_or_stream = row.thread},
                 row.start_ns,
                 end_ns};
  }
  return std::nullopt;
}

}  // namespace wg::exports::chrome
