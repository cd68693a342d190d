// The views of `report`, read through SQL.
#include "analysis/views/views.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sql/fixture.h"

namespace wg::test {
namespace {

TEST_F(WithDuckDb, EveryViewHasTheRowsThatReportGives) {
  const auto rows = [](const test::Command& command) {
    const Outcome outcome = Warpglass(command + test::Command{"--format", "json"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(outcome.out);
  };
  const std::string trace = SourcePath("tests/explain/captures/needless_sync-slow.wg");
  size_t compared = 0;
  for (const analysis::View& view : analysis::Views()) {
    const auto expected = rows({"report", trace, "--view", std::string(view.name)});
    EXPECT_EQ(rows({"sql", trace, fmt::format("FROM view('{}')", view.name)}), expected)
        << view.name;
    compared += expected.size();
  }
  EXPECT_GT(compared, 100);
}

TEST_F(WithDuckDb, AViewJoinsATable) {
  Kernel("a", 0, 10);
  Kernel("a", 20, 50);
  Kernel("b\xff", 60, 61);
  EXPECT_EQ(Query("SELECT k.name, (end_ns - start_ns) / total_ns AS share "
                  "FROM kernels k JOIN view('kernels') v USING (name) ORDER BY start_ns"),
            "name,share\na,0.25\na,0.75\nb\\xff,1\n");
  EXPECT_EQ(Query("SELECT count(*) AS n FROM view('steps')"), "n\n0\n");
  for (const char* wrong : {"FROM view('nothing')", "FROM view(NULL)"}) {
    EXPECT_THAT(Command({"sql", "run.wg", wrong}).err, testing::HasSubstr("there is no view"));
  }
}

}  // namespace
}  // namespace wg::test
