#include "import/samples.h"

#include <sqlite3.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <protozero/pbf_writer.hpp>
#include <vector>

#include "base/error.h"
#include "import/import.h"
#include "store/chunk_reader.h"
#include "support/paths.h"

namespace wg::test {
namespace {

std::string CellText(const store::Trace& trace, store::CellKind kind, int64_t cell) {
  if (kind == store::CellKind::kText) return std::string(trace.text(cell).view);
  if (cell == store::kNull) return "";
  if (kind == store::CellKind::kReal) return fmt::format("{}", store::ChunkReader::AsReal(cell));
  return std::to_string(cell);
}

std::vector<size_t> ColumnsNamed(const store::TableSchema& table, std::string_view names) {
  std::vector<size_t> places;
  for (size_t i = 0; names.empty() && i < table.columns.size(); ++i) places.push_back(i);
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    const auto column = std::ranges::find(table.columns, name, &store::ColumnSchema::name);
    if (column == table.columns.end()) throw Error("{} has no column {}", table.name, name);
    places.push_back(column - table.columns.begin());
  }
  return places;
}

}  // namespace

std::string Fixture(std::string_view name) {
  return ReadFile(SourcePath("tests/import/fixtures/" + std::string(name)));
}

std::string Gzip(std::string_view bytes) {
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string SqliteFile(const std::string& sql) {
  const TempDir folder;
  sqlite3* opened = nullptr;
  sqlite3_open((folder / "db").c_str(), &opened);
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database(opened, sqlite3_close);
  const std::string script = "PRAGMA synchronous = OFF;" + sql;
  if (sqlite3_exec(opened, script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw Error("{}", sqlite3_errmsg(opened));
  }
  database.reset();
  return ReadFile(folder / "db");
}

std::string SmallXplane(std::string_view device) {
  struct Event {
    const char* name;
    int64_t offset_ps, duration_ps, correlation;
  };
  std::string bytes;
  protozero::pbf_writer space(bytes);
  const auto add_plane = [&](std::string_view name, const char* line_name,
                             std::vector<Event> events) {
    protozero::pbf_writer plane(space, 1);
    plane.add_string(2, std::string(name));
    {
      protozero::pbf_writer line(plane, 3);
      line.add_int64(1, 14);
      line.add_string(2, line_name);
      line.add_int64(3, 1000);
      for (size_t i = 0; i < events.size(); ++i) {
        protozero::pbf_writer event(line, 4);
        event.add_uint64(1, i + 1);
        event.add_int64(2, events[i].offset_ps);
        event.add_int64(3, events[i].duration_ps);
        if (events[i].correlation == 0) continue;
        protozero::pbf_writer stat(event, 4);
        stat.add_int64(1, 1);
        stat.add_int64(4, events[i].correlation);
      }
    }
    const auto add_name = [&](uint32_t field, uint64_t id, const char* text) {
      protozero::pbf_writer entry(plane, field);
      entry.add_uint64(1, id);
      protozero::pbf_writer(entry, 2).add_string(2, text);
    };
    for (size_t i = 0; i < events.size(); ++i) add_name(4, i + 1, events[i].name);
    add_name(5, 1, "correlation_id");
  };
  add_plane("/host:CPU", "python",
            {{"say \"hi\" \\n", 0, 90'000, 0}, {"fusion_1", 10'000, 5'000, 7}});
  add_plane(device, "Stream #14(Compute)", {{"fusion_1", 20'999, 100'999, 7}});
  space.add_string(3, "Too many activity events");
  space.add_string(4, "node");
  return bytes;
}

std::string RefusalOf(std::string_view bytes) {
  try {
    ImportBytes(bytes);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

store::Trace ImportBytes(std::string_view bytes) {
  os::File file = os::File::CreateTemporary("input");
  file.Write(bytes);
  return import::OpenFile(std::move(file));
}

std::string Rows(const store::Trace& trace, std::string_view name, std::string_view columns) {
  const auto table = std::ranges::find(store::Tables(), name, &store::TableSchema::name);
  if (table == store::Tables().end()) throw Error("there is no table {}", name);
  const std::vector<size_t> places = ColumnsNamed(*table, columns);
  std::vector<std::string> lines;
  store::ChunkReader reader(trace);
  for (const store::Chunk& chunk : trace.chunks(table->id)) {
    reader.Load(chunk, store::kAllColumns);
    for (size_t row = 0; row < reader.size(); ++row) {
      std::string& line = lines.emplace_back();
      for (const size_t place : places) {
        line += CellText(trace, table->columns[place].kind, reader.column(place)[row]) + "|";
      }
      line.back() = '\n';
    }
  }
  std::ranges::sort(lines);
  std::string text;
  for (const std::string& line : lines) text += line;
  return text;
}

std::string AllRows(const store::Trace& trace) {
  std::string text;
  for (const store::TableSchema& table : store::Tables()) {
    text += fmt::format("[{}]\n{}", table.name, Rows(trace, table.name));
  }
  return text;
}

}  // namespace wg::test
