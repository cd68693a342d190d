// docs/sql.md says what the code does.
#include <fmt/core.h>

#include <cstdlib>

#include "sql/fixture.h"

namespace wg::test {
namespace {

std::string TableReference() {
  std::string text;
  for (const store::TableSchema& table : store::Tables()) {
    text += fmt::format("\n### {}\n\n{}\n\n| Column | Type | Meaning |\n|---|---|---|\n",
                        table.name, table.doc);
    for (const store::ColumnSchema& column : table.columns) {
      std::string_view type = "BIGINT";
      if (column.kind == store::CellKind::kText) type = "VARCHAR";
      if (column.kind == store::CellKind::kReal) type = "DOUBLE";
      text += fmt::format("| `{}` | {} | {} |\n", column.name, type, column.doc);
    }
  }
  return text;
}

TEST(SqlDocs, TableReferenceMatchesTheSchema) {
  const std::string path = SourcePath("docs/sql.md");
  const std::string page = ReadFile(path);
  const std::string heading = "\n## Tables\n";
  ASSERT_NE(page.find(heading), std::string::npos);
  const std::string expected = page.substr(0, page.find(heading)) + heading + TableReference();
  if (std::getenv("WARPGLASS_UPDATE_DOCS") != nullptr) WriteFile(path, expected);
  EXPECT_TRUE(ReadFile(path) == expected)
      << "To update it: WARPGLASS_UPDATE_DOCS=1 ctest --test-dir build -R SqlDocs";
}

TEST_F(WithDuckDb, ExamplesInTheDocsRun) {
  const std::string page = ReadFile(SourcePath("docs/sql.md"));
  const std::string fence = "```sql\n";
  int examples = 0;
  for (size_t at = 0; (at = page.find(fence, at)) != std::string::npos; ++examples) {
    at += fence.size();
    EXPECT_NE(Query(page.substr(at, page.find("```", at) - at)), "");
  }
  EXPECT_GT(examples, 0);
}

}  // namespace
}  // namespace wg::test
