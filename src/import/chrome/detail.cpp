#include "import/chrome/detail.h"

#include <algorithm>
#include <vector>

#include "import/json/values.h"

namespace wg::import::chrome {

void AppendInputShapes(std::string_view dims, std::string_view types, std::string& out) {
  // Reused, because nearly half of a trace's events come here.
  thread_local std::vector<std::string_view> type_list;
  type_list.clear();
  json::Scanner type_scanner(types);
  type_scanner.Elements([&] { type_list.push_back(type_scanner.Value()); });

  std::string storage;
  size_t index = 0;
  json::Scanner scanner(dims);
  scanner.Elements([&] {
    const std::string_view shape = scanner.Value();
    const size_t before = out.size();
    if (before > 0) out += ", ";
    const size_t start = out.size();
    if (index < type_list.size()) out += json::TextOf(type_list[index++], storage);
    const size_t typed = out.size();
    json::AppendCompact(shape, out);
    if (std::string_view(out).substr(typed) == "[]") out.resize(typed);
    if (out.size() == start) out.resize(before);
  });
}

void AppendArgs(const RawEvent& event, std::string& out) {
  RawEvent::Members members = event.args;
  std::ranges::sort(members);
  std::string storage;
  for (const auto& [key, value] : members) {
    if (!out.empty()) out += ", ";
    out += json::TextOf(key, storage);
    out += '=';
    if (value.starts_with('"')) {
      out += json::TextOf(value, storage);
    } else {
      json::AppendCompact(value, out);
    }
  }
}

}  // namespace wg::import::chrome
