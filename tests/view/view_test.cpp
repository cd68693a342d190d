// `view`, `trace --view` and `export --format html`, through the executable.
#include <csignal>

#include "sql/fixture.h"
#include "view/dashboard.h"

namespace wg::test {
namespace {

using testing::HasSubstr;
using testing::Not;

template <class Base>
class Viewing : public Base {
 protected:
  Dashboard View() {
    if (!std::exchange(this->finished, true)) this->writer.Finish();
    return {{BuildPath("bin/warpglass"), "view", "--no-browser", "run.wg"}, WithPage()};
  }

  RunOptions WithPage() {
    WriteFile(this->folder / "index.html", "<p>the page</p>");
    WriteFile(this->folder / "app.js", "start()");
    WriteFile(this->folder / "app.css", "p{}");
    return {this->folder.path(), {"WARPGLASS_WEB_DIR=" + this->folder.path()}};
  }
};
using ViewCommand = Viewing<TraceFile>;
using BrowserSql = Viewing<WithDuckDb>;

TEST_F(ViewCommand, ServesThePageUntilASignal) {
  Dashboard dashboard = View();
  const HttpAnswer page = dashboard.Get("");
  EXPECT_EQ(page.body, "<p>the page</p>");
  EXPECT_THAT(page.Header("Content-Security-Policy"), HasSubstr("default-src 'none'"));
  EXPECT_THAT(page.Header("Content-Security-Policy"), Not(HasSubstr("unsafe")));
  EXPECT_EQ(dashboard.Get("run.wg").status, 404);

  const Outcome taken = Command({"view", "--port", std::to_string(dashboard.port()), "run.wg"});
  EXPECT_EQ(taken.status, 1);
  EXPECT_THAT(taken.err, HasSubstr("already in use"));
  EXPECT_THAT(Command({"view", "missing.wg"}).err, HasSubstr("cannot open missing.wg"));
  EXPECT_THAT(Command({"view", "app.js"}).err, HasSubstr("is not a trace"));
  kill(dashboard.child.pid(), SIGTERM);
  EXPECT_EQ(dashboard.child.Wait().status, 0);
}

TEST_F(ViewCommand, FindsTheLastOfFiveMillionAndOneKernels) {
  for (int64_t i = 0; i < 5'000'000; ++i) Kernel("hay", 10 * i, 10 * i + 5);
  Kernel("needle", 50'000'000, 50'000'001);
  const Dashboard dashboard = View();
  EXPECT_THAT(dashboard.Get("api/traces/1/search?q=needle").body,
              testing::AllOf(HasSubstr(R"("count":1,)"), HasSubstr(R"("start_ns":50000000,)")));
  EXPECT_THAT(dashboard.Get("api/traces/1/search?q=hay").body, HasSubstr(R"("count":5000000,)"));
}

TEST_F(ViewCommand, TraceKeepsItsDashboardAndTheJobsStatus) {
  const std::string line = R"(exec "$0" trace --view --no-browser -o live.wg -- sh -c "$1" 2>&1)";
  Dashboard dashboard({"/bin/sh", "-c", line, BuildPath("bin/warpglass"),
                       "until [ -e go ]; do sleep 0.05; done; exit 3"},
                      WithPage());
  EXPECT_THAT(dashboard.Get("api/traces/1/views/diagnostics").body, HasSubstr("cut_short"));
  WriteFile(folder / "go", "");
  dashboard.child.WaitForOutput("until Ctrl-C");
  const HttpAnswer after = dashboard.Get("api/traces/1/views/diagnostics");
  EXPECT_EQ(after.status, 200);
  EXPECT_THAT(after.body, Not(HasSubstr("cut_short")));
  kill(dashboard.child.pid(), SIGINT);
  EXPECT_EQ(dashboard.child.Wait().status, 3);
  EXPECT_EQ(Command({"trace", "--port", "1", "--", "true"}).status, 2);
}

TEST_F(ViewCommand, TheBrowserGetsAPrivateFileAndNotTheToken) {
  writer.Finish();
  WriteFile(folder / "browser", "#!/bin/sh\necho \"$@\" > next; mv next arguments\n");
  std::filesystem::permissions(folder / "browser", std::filesystem::perms::owner_all);
  RunOptions how = WithPage();
  how.environment = how.environment + test::Command{"BROWSER=./browser", "TMPDIR=" + folder.path()};
  // What `trace` replaces here is no trace, which the dashboard must not mind.
  WriteFile(folder / "old.wg", "old");
  for (const std::string words :
       {"view run.wg", "view --launch run.wg", "trace --view --force -o old.wg -- true"}) {
    Dashboard dashboard(
        {"/bin/sh", "-c", "exec \"$0\" " + words + " 2>&1", BuildPath("bin/warpglass")}, how);
    dashboard.child.WaitForOutput("until Ctrl-C");
    EXPECT_EQ(dashboard.Get("api/traces/1/views/diagnostics").status, 200);
    RunProgram({"sh", "-c", "until [ -e arguments ]; do sleep 0.01; done"}, how);
    const std::string arguments = ReadFile(folder / "arguments");
    ASSERT_THAT(arguments, testing::StartsWith("file:///"));
    EXPECT_THAT(arguments, Not(HasSubstr(dashboard.root().substr(1, 32))));
    const std::string page = arguments.substr(7, arguments.size() - 8);
    EXPECT_THAT(ReadFile(page), HasSubstr(dashboard.root()));
    EXPECT_THAT(arguments, Not(HasSubstr("key=")));
    EXPECT_EQ(ReadFile(page).find("#/launch?key=") != std::string::npos,
              words.starts_with("view --launch"));
    EXPECT_EQ(std::filesystem::status(page).permissions(), std::filesystem::perms{0600});
    kill(dashboard.child.pid(), SIGTERM);
    EXPECT_EQ(dashboard.child.Wait().status, 0);
    EXPECT_FALSE(std::filesystem::exists(page));
    std::filesystem::remove(folder / "arguments");
  }
}

TEST_F(ViewCommand, OneSigtermEndsTheJobAndItsDashboard) {
  Child child({BuildPath("bin/warpglass"), "trace", "--view", "--no-browser", "--", "sh", "-c",
               "trap 'exit 4' TERM; echo ready; while :; do sleep 0.05; done"},
              WithPage());
  child.WaitForOutput("ready");
  kill(child.pid(), SIGTERM);
  EXPECT_EQ(child.Wait().status, 4);
}

TEST_F(ViewCommand, AnExportedPageIsInertAndSaysWhenItIsThinned) {
  Kernel("</script><script>alert(1)<!--", 0, 5);
  for (int64_t i = 1; i < 250'000; ++i) Kernel("k", 10 * i, 10 * i + 5);
  writer.Finish();
  const Outcome outcome =
      Warpglass({"export", "run.wg", "--format", "html", "-o", "-"}, WithPage());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("thinned"));
  const std::string& page = outcome.out;
  for (const char* part : {"thinned", "\"api/traces/1/views/kernels\":{\"columns\"", "alert(1)",
                           "script-src 'sha256-"}) {
    EXPECT_NE(page.find(part), std::string::npos) << part;
  }
  EXPECT_EQ(page.find("</script"), page.find("</script>\n<script>start()"));
  EXPECT_EQ(page.find("<!--"), std::string::npos);
  EXPECT_LT(page.size(), 3'000'000);
}

TEST_F(BrowserSql, AnswersOneSelectWithinItsRows) {
  Kernel("a", 1'750'000'000'000'000'001, 1'750'000'000'000'000'003);
  const Dashboard dashboard = View();
  EXPECT_THAT(dashboard.Sql("SELECT name, start_ns, end_ns - start_ns FROM kernels;").body,
              HasSubstr(R"("rows":[["a","1750000000000000001",2]])"));
  EXPECT_EQ(dashboard.Sql("SELECT '=1' AS a", "format=csv").body, "a\r\n'=1\r\n");
  EXPECT_EQ(dashboard.Sql("DESCRIBE kernels").status, 200);
  const std::string endless = "SELECT 1 FROM range(1000000000000000)";
  EXPECT_THAT(dashboard.Sql(endless, "limit=2").body,
              HasSubstr(R"("rows":[[1],[1]],"offset":0,"total":null)"));
  EXPECT_THAT(dashboard.Sql(endless, "format=csv&timeout_ms=500").body, HasSubstr("took over"));
  EXPECT_EQ(dashboard.Sql(endless, "format=csv&limit=2").body, "1\r\n1\r\n1\r\n");
  EXPECT_EQ(dashboard.Sql("SELECT 1 FROM range(250000)", "format=csv").body.size(), 3 * 250'001);
  const HttpAnswer halfway =
      dashboard.Sql("SELECT if(range < 200000, 1, error('late')) FROM range(250000)", "format=csv");
  EXPECT_EQ(halfway.status, 422);
  EXPECT_THAT(halfway.body, HasSubstr("late"));
  for (const char* change : {"DELETE FROM kernels", "UPDATE kernels SET name = 'b'",
                             "WITH x AS (SELECT 1) DELETE FROM kernels", "DROP TABLE missing"}) {
    EXPECT_THAT(dashboard.Sql(change).body, HasSubstr("only one SELECT")) << change;
  }
  EXPECT_THAT(dashboard.Sql("DESCRIBE missing").body, HasSubstr("missing"));
  EXPECT_THAT(dashboard.Sql("SELECT nothing FROM kernels").body, HasSubstr("nothing"));
}

TEST_F(BrowserSql, ReachesNoFile) {
  WriteFile(folder / "private.csv", "word\nhidden\n");
  const Dashboard dashboard = View();
  for (const char* query :
       {"COPY (SELECT 1) TO 'private.csv'", "EXPLAIN ANALYZE COPY (SELECT 1) TO 'private.csv'",
        "SELECT 1; COPY (SELECT 1) TO 'private.csv'", "SELECT 1; SELECT 2",
        "SELECT * FROM 'private.csv'", "SELECT * FROM read_text('private.csv')",
        "SELECT * FROM glob('*')", "ATTACH 'made.db'", "LOAD './private.csv'",
        "SET enable_external_access = true", "CREATE TABLE t AS SELECT 1",
        "SELECT * FROM query('COPY (SELECT 1) TO ''private.csv''')"}) {
    const HttpAnswer answer = dashboard.Sql(query);
    EXPECT_EQ(answer.status, 422) << query;
    EXPECT_THAT(answer.body, Not(HasSubstr("hidden")));
  }
  // These are SELECTs that name a file to write.
  dashboard.Sql("SELECT * FROM enable_logging(storage = 'file', storage_path = 'private.csv')");
  dashboard.Sql("SELECT * FROM enable_profiling(format = 'json', save_location = 'made.json')");
  EXPECT_EQ(ReadFile(folder / "private.csv"), "word\nhidden\n");
  EXPECT_FALSE(std::filesystem::exists(folder / "made.db"));
  EXPECT_FALSE(std::filesystem::exists(folder / "made.json"));
}

TEST_F(BrowserSql, HasLimitsOnTimeAndMemory) {
  const Dashboard dashboard = View();
  EXPECT_THAT(
      dashboard.Sql("SELECT sum(range) FROM range(1000000000000000)", "timeout_ms=500").body,
      HasSubstr("took over 500 ms"));
  // One function, inside which DuckDB does not count.
  EXPECT_THAT(dashboard.Sql("SELECT length(repeat('x', 3000000000))").body,
              testing::ContainsRegex("[Mm]emory"));
  EXPECT_EQ(dashboard.Sql("SELECT 1").status, 200);
}

}  // namespace
}  // namespace wg::test
