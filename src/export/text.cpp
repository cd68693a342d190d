#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/table/units.h"
#include "export/render.h"
#include "export/text_layout.h"

namespace wg::exports {
namespace {

using analysis::Section;
using analysis::Table;

// Columns can be aligned only once their cells are known, so a long table is laid out in pages.
constexpr size_t kPageRows = 10'000;

void AppendDropped(const std::vector<std::string>& headings, size_t width, std::string& out) {
  std::string list;
  std::set<std::string_view> listed;
  for (const std::string& heading : headings) {
    if (listed.insert(heading).second) list.append(list.empty() ? "" : ", ").append(heading);
  }
  if (list.empty()) return;
  AppendParagraph("(no room for " + list + "; --format csv has all)", {.width = width}, out);
}

}  // namespace

void WriteText(const Table& table, size_t width, const Sink& sink) {
  Table page(table.columns());
  bool is_first = true;
  const auto write_page = [&] {
    std::string out = is_first ? "" : "\n";
    is_first = false;
    page.origin_ns = table.origin_ns;
    AppendDropped(AppendRows(page, {.width = width}, out), width, out);
    sink(out);
    page = Table(table.columns());
  };
  table.ForEachRow([&](analysis::Row row) {
    if (page.size() == kPageRows) write_page();
    page.Add(row);
    return true;
  });
  write_page();
}

void WriteText(const analysis::Report& report, size_t width, const Sink& sink) {
  std::string out;
  std::vector<std::string> dropped;
  for (const Section& section : report.sections) {
    const bool is_data =
        section.shape == Section::Shape::kData || section.shape == Section::Shape::kRecord;
    if (is_data || section.table.size() == 0) continue;
    if (!out.empty() && !report.compact) out += '\n';
    if (!section.title.empty()) AppendParagraph(section.title, {.width = width}, out);
    const TextLayout layout{.width = width,
                            .indent = section.title.empty() ? 0U : 2U,
                            .header = section.shape == Section::Shape::kTable,
                            .max_rows = section.text_rows};
    std::ranges::move(AppendRows(section.table, layout, out), std::back_inserter(dropped));
    if (section.table.size() > section.text_rows) {
      const auto rest = static_cast<int64_t>(section.table.size() - section.text_rows);
      AppendParagraph(fmt::format("and {} more{}{}", analysis::FormatCount(rest),
                                  section.more.empty() ? "" : ": ", section.more),
                      layout, out);
    }
  }
  if (!report.compact) AppendDropped(dropped, width, out);
  sink(out);
}

}  // namespace wg::exports
