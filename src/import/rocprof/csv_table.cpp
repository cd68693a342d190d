#include "import/rocprof/csv_table.h"

#include <algorithm>

#include "base/text.h"
#include "import/json/values.h"
#include "import/words.h"

namespace wg::import::rocprof {
namespace {

constexpr size_t kMaxRowBytes = 1 << 20;
constexpr size_t kCsvBlockBytes = 256 << 10;
constexpr int kMaxLinesInRow = 16;

constexpr Problem kBrokenRow{"warning", "broken_row",
                             "Rows of the CSV do not fit its header, and were left out."};

std::string_view Trimmed(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (size_t size = 0; size != text.size();) {
    size = text.size();
    for (const std::string_view space :
         {std::string_view(" "), std::string_view("\t"), kNoBreakSpace}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace

std::string PlainHeading(std::string_view heading) {
  std::string plain = Lowercase(std::string(Trimmed(heading)));
  std::ranges::replace(plain, ' ', '_');
  return plain;
}

std::optional<std::string_view> CsvTable::NextLine() {
  const auto is_end = [](char letter) { return letter == '\n' || letter == '\r'; };
  for (;;) {
    const std::string_view rest = std::string_view(buffer_).substr(taken_);
    const size_t size = std::ranges::find_if(rest, is_end) - rest.begin();
    if (size > kMaxRowBytes) {
      throw Error("{} is refused: line {} is longer than {} MiB.", input_.name(), line_ + 1,
                  kMaxRowBytes >> 20);
    }
    // One more byte, since a \n may follow a \r.
    if (size + 1 < rest.size() || input_ended_) {
      if (rest.empty()) return std::nullopt;
      line_is_whole_ = size < rest.size();
      taken_ += std::min(size + (rest.substr(size).starts_with("\r\n") ? 2 : 1), rest.size());
      ++line_;
      return rest.substr(0, size);
    }
    buffer_.erase(0, std::exchange(taken_, 0));
    const size_t kept = buffer_.size();
    buffer_.resize(kept + kCsvBlockBytes);
    const size_t read = input_.Read(std::span(buffer_).subspan(kept));
    buffer_.resize(kept + read);
    input_ended_ = read < kCsvBlockBytes;
  }
}

// A spreadsheet doubles the quotes inside a text, and rocprofv3 does not. Either way, a quote ends
// a cell only before a separator.
bool CsvTable::Split(std::string_view line, bool doubles_quotes) {
  cells_.clear();
  for (bool more = true; more;) {
    std::string& cell = cells_.emplace_back();
    while (line.starts_with(' ')) line.remove_prefix(1);
    if (!line.starts_with('"')) {
      more = Contains(line, {&separator_, 1});
      cell = TakeUntil(line, separator_);
      continue;
    }
    for (line.remove_prefix(1);;) {
      const size_t quote = line.find('"');
      if (quote == std::string_view::npos) return false;
      cell += line.substr(0, quote);
      line.remove_prefix(quote + 1);
      const size_t next = std::min(line.find_first_not_of(' '), line.size());
      if (next == line.size() || line[next] == separator_) {
        more = next < line.size();
        line.remove_prefix(std::min(next + 1, line.size()));
        break;
      }
      cell += '"';
      if (doubles_quotes && line.starts_with('"')) line.remove_prefix(1);
    }
  }
  return true;
}

bool CsvTable::TakeHeader(std::string_view line) {
  if (!Contains(PlainHeading(line), known_)) return false;
  const char before = separator_;
  for (const char separator : std::string_view(",;\t|")) {
    separator_ = separator;
    if (!Split(line)) continue;
    std::ranges::transform(cells_, cells_.begin(), PlainHeading);
    if (cells_.size() < 2 || std::ranges::count(cells_, known_) == 0) continue;
    headings_ = cells_;
    while (headings_.back().empty()) headings_.pop_back();
    return true;
  }
  separator_ = before;
  return false;
}

bool CsvTable::Fits() {
  while (cells_.size() > headings_.size() && Trimmed(cells_.back()).empty()) cells_.pop_back();
  return cells_.size() == headings_.size();
}

bool CsvTable::NextRow() {
  const auto is_blank = [](const std::string& cell) { return Trimmed(cell).empty(); };
  while (const auto line = NextLine()) {
    if (TakeHeader(*line) || headings_.empty()) continue;
    bool is_closed = Split(*line);
    if (!is_closed || !Fits()) is_closed = Split(*line, false) && (is_closed || Fits());
    // A range's text may have several lines.
    std::string joined(is_closed ? "" : *line);
    for (int lines = 1; !is_closed && lines < kMaxLinesInRow; ++lines) {
      const auto next = NextLine();
      if (!next) break;
      is_closed = Split(joined.append("\n").append(*next));
    }
    if (is_closed && std::ranges::all_of(cells_, is_blank)) continue;
    if (is_closed && Fits()) return true;
    Reject();
  }
  if (input_.cut_short()) notes_.Count(kCutShort);
  return false;
}

void CsvTable::Reject() {
  notes_.Count(line_is_whole_ ? kBrokenRow : kCutShort,
               [&] { return fmt::format("line {}", line_); });
}

bool CsvTable::Has(std::string_view column) const {
  return std::ranges::count(headings_, column) > 0;
}

std::string_view CsvTable::Text(std::string_view column) const {
  const auto found = std::ranges::find(headings_, column);
  return found == headings_.end() ? std::string_view() : Trimmed(cells_[found - headings_.begin()]);
}

int64_t CsvTable::Int(std::string_view column) const {
  const std::string_view text = Text(column);
  if (text.empty()) return store::kNull;
  std::string_view digits = text;
  // pandas writes whole numbers so in a column that has gaps.
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  if (digits.starts_with('-')) digits.remove_prefix(1);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) {
    throw Error(
        "{} has \"{}\" for {} in line {}, where rocprofv3 writes a plain whole number.\n"
        "  A spreadsheet may have rounded or formatted it. Open the file that rocprofv3 wrote.",
        input_.name(), text.substr(0, 40), column, line_);
  }
  return json::IntOf(text);
}

}  // namespace wg::import::rocprof
