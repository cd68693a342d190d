// Tables and reports as text, CSV and JSON. All three stream, and all are safe for any bytes.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "analysis/table/report.h"
#include "analysis/table/table.h"
#include "base/json.h"

namespace wg::exports {

// Takes the output in pieces, and throws if it cannot.
using Sink = std::function<void(std::string_view)>;

// For text that does not go to a terminal: it keeps every column, and still shortens long names.
inline constexpr size_t kAnyWidth = 0;

void WriteText(const analysis::Table& table, size_t width, const Sink& sink);
void WriteText(const analysis::Report& report, size_t width, const Sink& sink);

// A header, then the rows.
void WriteCsv(const analysis::Table& table, const Sink& sink);
// One line a cell, under the header `section,row,column,value`.
void WriteCsv(const analysis::Report& report, const Sink& sink);

void WriteJsonValue(const analysis::Value& value, JsonWriter& json);
// An array of row objects.
void WriteJson(const analysis::Table& table, const Sink& sink);
// An object with a member for each section.
void WriteJson(const analysis::Report& report, const Sink& sink);

// For the Python package: the same values, with the columns' names and types also where there are
// no rows, and the notes. A report's has its text too, so that it is computed only once.
void WriteTypedJson(const analysis::Table& table, const Sink& sink);
void WriteTypedJson(const analysis::Report& report, size_t width, const Sink& sink);

// "outer;inner;leaf NANOSECONDS", a line a row, for flame-graph tools. The table is that of the
// stacks or cpu view.
void WriteFolded(const analysis::Table& table, const Sink& sink);

// So much output is worth a system call.
inline constexpr size_t kDrainBytes = 64 << 10;

// Hands `pending` to the sink once it is that long.
inline void DrainIfFull(std::string& pending, const Sink& sink) {
  if (pending.size() < kDrainBytes) return;
  sink(pending);
  pending.clear();
}

}  // namespace wg::exports
