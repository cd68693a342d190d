// A CSV file with a header, read a row at a time, also as a spreadsheet saves it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/input.h"
#include "import/notes.h"

namespace wg::import::rocprof {

// A heading as it is compared: in lower case, with underscores for spaces.
std::string PlainHeading(std::string_view heading);

class CsvTable {
 public:
  // The header is the first line with the plain heading `known`, which also shows the separator.
  CsvTable(Input& input, std::string known, Notes& notes)
      : input_(input), known_(std::move(known)), notes_(notes) {}

  const std::string& name() const { return input_.name(); }

  // False at the end. Another header may come at any time, as in files that were joined.
  bool NextRow();

  // These take plain headings. A column that is missing has empty cells.
  bool Has(std::string_view column) const;
  std::string_view Text(std::string_view column) const;
  // Null for an empty cell. Refuses the file if the cell is no whole number, or has lost digits.
  int64_t Int(std::string_view column) const;
  // Notes that this row is left out.
  void Reject();

 private:
  // Without its end. Nothing at the end of the file.
  std::optional<std::string_view> NextLine();
  bool TakeHeader(std::string_view line);
  // False if the line ends inside quotes.
  bool Split(std::string_view line, bool doubles_quotes = true);
  bool Fits();

  Input& input_;
  std::string known_;
  Notes& notes_;
  std::string buffer_;
  size_t taken_ = 0;
  bool input_ended_ = false;
  bool line_is_whole_ = true;
  int64_t line_ = 0;
  char separator_ = ',';
  std::vector<std::string> headings_, cells_;
};

}  // namespace wg::import::rocprof
