#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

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

// Visits the first `rows` rows in tables that hold them. There is at least one.
void ForEachPage(const Table& table, size_t rows, const std::function<void(const Table&)>& visit) {
  Table page(table.columns());
  const auto end_page = [&] {
    page.origin_ns = table.origin_ns;
    visit(std::exchange(page, Table(table.columns())));
  };
  table.ForEachRow([&](analysis::Row row) {
    if (rows-- == 0) return false;
    if (page.size() == kPageRows) end_page();
    page.Add(row);
    return true;
  });
  end_page();
}

}  // namespace

void WriteText(const Table& table, size_t width, const Sink& sink) {
  const char* separator = "";
  ForEachPage(table, Section::kAllRows, [&](const Table& page) {
    std::string out = std::exchange(separator, "\n");
    AppendDropped(AppendRows(page, {.width = width}, out), width, out);
    sink(out);
  });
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
                            .header = section.shape == Section::Shape::kTable};
    ForEachPage(section.table, section.text_rows, [&](const Table& page) {
      DrainIfFull(out, sink);
      std::ranges::move(AppendRows(page, layout, out), std::back_inserter(dropped));
    });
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
