#include <fmt/core.h>

#include <algorithm>

#include "base/inert.h"
#include "export/render.h"

namespace wg::exports {

void WriteFolded(const analysis::Table& table, const Sink& sink) {
  const auto index_of = [&](std::string_view name) {
    return table.PlaceOf(name).value_or(table.columns().size());
  };
  const size_t stack = index_of("stack"), total = index_of("total_ns");
  const size_t leaf = std::min(index_of("name"), index_of("state"));
  std::string out;
  table.ForEachRow([&](analysis::Row row) {
    const auto text = [&](size_t column, std::string_view otherwise) {
      const auto* given = row[column].As<std::string_view>();
      return InertLine(given != nullptr ? *given : otherwise);
    };
    if (const auto* total_ns = row[total].As<int64_t>()) {
      std::string last = text(leaf, "(no name)");
      std::ranges::replace(last, ';', ':');
      out += fmt::format("{};{} {}\n", text(stack, "(no stack)"), last, *total_ns);
    }
    DrainIfFull(out, sink);
    return true;
  });
  sink(out);
}

}  // namespace wg::exports
