#include "mcp/answer.h"

#include <algorithm>
#include <functional>

#include "analysis/table/units.h"
#include "base/abridged.h"
#include "base/error.h"
#include "base/json.h"
#include "export/render.h"

namespace wg::mcp {
namespace {

using analysis::Section;
using analysis::Table;

// An answer in which a table has at most so many rows, and a text so many bytes. It may not fit.
class Draft {
 public:
  Draft(int64_t rows, int64_t cell_bytes) : rows_(rows), cell_bytes_(cell_bytes) {
    json.BeginObject();
  }

  void WriteRow(const Table& table, analysis::Row row) {
    constexpr size_t kMostKeyBytes = 200;  // SQL names a column after its expression.
    json.BeginObject();
    for (size_t i = 0; i < row.size() && !full(); ++i) {
      json.Key(Abridged(table.columns()[i].name, kMostKeyBytes));
      const auto* text = row[i].As<std::string_view>();
      if (text != nullptr && std::ssize(*text) > cell_bytes_) {
        json.Value(Shortened(*text));
      } else {
        exports::WriteJsonValue(row[i], json);
      }
    }
    json.End();
  }

  // Returns how many of the first `wanted` it wrote.
  int64_t WriteRows(const Table& table, int64_t wanted) {
    int64_t written = 0;
    json.BeginArray();
    table.ForEachRow([&](analysis::Row row) {
      if (written == std::min(wanted, rows_) || full()) return false;
      WriteRow(table, row);
      ++written;
      return true;
    });
    json.End();
    return written;
  }

  std::string Finish(std::vector<std::string> notes, const AnswerOptions& options) {
    if (options.origin_ns != store::kNull) json.Member("origin_ns", options.origin_ns);
    notes.insert(notes.end(), options.notes.begin(), options.notes.end());
    WriteNotes(notes);
    if (shortened_ > 0) {
      cuts.push_back(fmt::format(
          "{} over {} bytes lost their middle, marked by …. The longest has {} bytes. Raise "
          "cell_bytes, or read it in parts with substr() in sql.",
          analysis::Counted(shortened_, "text"), cell_bytes_, longest_bytes_));
    }
    return json.Array("cut", cuts).End().Take();
  }

  JsonWriter json;
  std::vector<std::string> cuts;

 private:
  bool full() const { return json.size() > kMaxAnswerBytes; }

  // Keeps both ends, since call paths and the names of templates differ mostly at the end.
  std::string Shortened(std::string_view text) {
    ++shortened_;
    longest_bytes_ = std::max(longest_bytes_, text.size());
    std::string_view end = text.substr(text.size() - cell_bytes_ / 2);
    while (!end.empty() && (end[0] & 0xc0) == 0x80) end.remove_prefix(1);
    return Abridged(text, cell_bytes_ / 2).append(end);
  }

  // They have room of their own, so that rows never push a warning out.
  void WriteNotes(const std::vector<std::string>& notes) {
    constexpr size_t kMostNoteBytes = 600;
    const size_t end = json.size() + kMaxAnswerBytes / 3;
    size_t written = 0;
    json.Key("notes").BeginArray();
    while (written < notes.size() && json.size() < end) {
      json.Value(Abridged(notes[written++], kMostNoteBytes));
    }
    json.End();
    if (written == notes.size()) return;
    cuts.push_back(fmt::format("notes: {} of {}. The view diagnostics has all the warnings.",
                               written, notes.size()));
  }

  int64_t rows_;
  int64_t cell_bytes_;
  int64_t shortened_ = 0;
  size_t longest_bytes_ = 0;
};

// Gives up rows first, since an offset gets them back, and shortens texts only to fit a single row.
std::string LargestThatFits(const std::function<std::string(Draft)>& write, int64_t cell_bytes) {
  for (;; cell_bytes = std::max(cell_bytes / 2, kMinCellBytes)) {
    std::string best;
    for (int64_t low = 1, high = kMaxRows, rows = high; low <= high; rows = (low + high) / 2) {
      if (std::string text = write(Draft(rows, cell_bytes)); text.size() <= kMaxAnswerBytes) {
        best = std::move(text);
        low = rows + 1;
      } else {
        high = rows - 1;
      }
    }
    if (!best.empty()) return best;
    if (cell_bytes == kMinCellBytes) {
      throw Error("not even one row fits the {} bytes of an answer.\n  Select fewer columns.",
                  kMaxAnswerBytes);
    }
  }
}

}  // namespace

std::string PageAnswer(const session::Answer& page, const AnswerOptions& options) {
  const auto& table = std::get<Table>(page.content);
  const auto write = [&](Draft draft) {
    draft.json.Key("rows");
    const int64_t written = draft.WriteRows(table, kMaxRows);
    const int64_t next = options.offset + written;
    draft.json.Member("total_rows", page.total_rows);
    if (page.total_rows == store::kNull || next < page.total_rows) {
      draft.json.Member("next_offset", next);
      draft.cuts.push_back(fmt::format(
          "{} of {}{}. Call again with offset {} for more, or narrow the request.", written,
          page.total_rows == store::kNull ? "too many rows to count"
                                          : analysis::Counted(page.total_rows, "row"),
          written < std::ssize(table) ? fmt::format(", to fit {} bytes", kMaxAnswerBytes) : "",
          next));
    }
    return draft.Finish(table.notes, options);
  };
  return LargestThatFits(write, options.cell_bytes);
}

std::string ReportAnswer(const analysis::Report& report, const AnswerOptions& options) {
  const auto write = [&](Draft draft) {
    draft.json.Key("report").BeginObject();
    for (const Section& section : report.sections) {
      if (section.key.empty()) continue;
      draft.json.Key(section.key);
      if (section.shape == Section::Shape::kRecord) {
        draft.WriteRow(section.table, section.table.row(0));
        continue;
      }
      const int64_t usual =
          section.text_rows == Section::kAllRows ? kDefaultRows : kDefaultSectionRows;
      const int64_t written =
          draft.WriteRows(section.table, options.limit == store::kNull ? usual : options.limit);
      if (written == std::ssize(section.table)) continue;
      draft.cuts.push_back(
          fmt::format("{0}: {1} of {2} rows. Call again with section {0} and offset {1} for more.",
                      section.key, written, section.table.size()));
    }
    draft.json.End();
    return draft.Finish(report.notes, options);
  };
  return LargestThatFits(write, options.cell_bytes);
}

}  // namespace wg::mcp
