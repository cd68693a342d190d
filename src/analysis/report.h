// Several tables that are shown together, such as the summary or a comparison.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "analysis/table.h"

namespace wg::analysis {

struct Section {
  enum class Shape : uint8_t {
    kTable,
    kList,    // Text shows no header, and leaves a null blank.
    kRecord,  // One row, which is an object in JSON. Text leaves it out.
  };

  std::string key;    // Its name in JSON and CSV. Without one it is for text alone.
  std::string title;  // Text shows it above the rows, and leaves out a section with no rows.
  Table table;        // Holds its rows.
  Shape shape = Shape::kTable;
  size_t text_rows = std::numeric_limits<size_t>::max();  // Text counts the rest.
  std::string more;                                       // How to see the rest.
};

struct Report {
  std::vector<Section> sections;
  bool compact = false;  // No empty lines between the sections.
  std::vector<std::string> notes;
};

}  // namespace wg::analysis
