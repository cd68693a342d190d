// Several tables that are shown together, such as the summary or a comparison.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "analysis/table/table.h"

namespace wg::analysis {

struct Section {
  static constexpr size_t kAllRows = std::numeric_limits<size_t>::max();

  enum class Shape : uint8_t {
    kTable,
    kList,    // Text shows no header, and leaves a null blank.
    kData,    // Text leaves it out.
    kRecord,  // One row, which is an object in JSON. Text leaves it out.
  };

  std::string key;    // Its name in JSON and CSV. Without one it is for text alone.
  std::string title;  // Text shows it above the rows, and leaves out a section with no rows.
  Table table;        // Of a known size.
  Shape shape = Shape::kTable;
  size_t text_rows = kAllRows;  // Text counts the rest.
  std::string more;             // How to see the rest.
};

// A section of the shape kRecord.
inline Section Record(std::string key,
                      std::initializer_list<std::pair<const char*, Value>> fields) {
  std::vector<Column> columns;
  std::vector<Value> row;
  for (const auto& [name, value] : fields) {
    columns.push_back({name});
    row.push_back(value);
  }
  Section section{std::move(key), "", Table(std::move(columns)), Section::Shape::kRecord};
  section.table.Add(row);
  return section;
}

struct Report {
  std::vector<Section> sections;
  bool compact = false;  // No empty lines between the sections, and no word of dropped columns.
  std::vector<std::string> notes;
};

}  // namespace wg::analysis
