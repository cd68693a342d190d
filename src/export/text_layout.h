// Lays rows out as aligned text within a width.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/table/table.h"

namespace wg::exports {

struct TextLayout {
  size_t width = 0;  // Or kAnyWidth.
  size_t indent = 0;
  bool header = true;  // Without one, a null is blank rather than a dash.
};

// The rows that `table` holds. Returns the headings of the columns for which there was no room.
std::vector<std::string> AppendRows(const analysis::Table& table, const TextLayout& layout,
                                    std::string& out);

// Any text, inert and wrapped.
void AppendParagraph(std::string_view text, const TextLayout& layout, std::string& out);

}  // namespace wg::exports
