#include <fmt/core.h>

#include <random>

#include "sql/fixture.h"
#include "sql/text.h"

namespace wg::test {
namespace {

using namespace store;
using testing::HasSubstr;
using Sql = WithDuckDb;

TEST_F(Sql, EmptyCellsAreNull) {
  writer.Add(KernelRow{.name = "a", .start_ns = 0, .end_ns = 10, .occupancy = 0.5});
  writer.Add(KernelRow{.untimed = "lost"});
  EXPECT_EQ(Query("SELECT occupancy, name, start_ns, untimed FROM kernels", "json"), R"([
  {"occupancy": 0.5, "name": "a", "start_ns": 0, "untimed": null},
  {"occupancy": null, "name": null, "start_ns": null, "untimed": "lost"}
]
)");
}

TEST_F(Sql, ThreadsSeeEveryRowOnce) {
  std::mt19937 random(1);
  int64_t timed = 0;
  int64_t total_ns = 0;
  int64_t letters = 0;
  constexpr int64_t kRows = 200'000;
  for (int64_t i = 0; i < kRows; ++i) {
    const std::string name(random() % 30, 'k');  // Short ones are stored in another way.
    const bool is_timed = random() % 5 != 0;
    Kernel(name, is_timed ? i : kNull, is_timed ? 2 * i : kNull);
    timed += is_timed ? 1 : 0;
    total_ns += is_timed ? i : 0;
    letters += std::ssize(name);
    if (random() % 10'000 == 0) writer.Flush();
  }
  EXPECT_EQ(Query("SET threads = 4; SELECT count(*) a, count(end_ns) b, sum(end_ns - start_ns) c, "
                  "sum(length(name)) FILTER (name SIMILAR TO 'k+') d, "
                  "(SELECT count(*) FROM kernels) e FROM kernels"),
            fmt::format("a,b,c,d,e\n{0},{1},{2},{3},{0}\n", kRows, timed, total_ns, letters));
}

TEST_F(Sql, SeesOnlyTheLastVersionOfARow) {
  uint64_t key = 0;
  writer.AddOpen(RangeRow{.name = "step", .start_ns = 1}, key);
  writer.Flush();
  writer.AddFinal(RangeRow{.name = "step", .start_ns = 1, .end_ns = 9}, key);
  EXPECT_EQ(Query("SELECT name, end_ns FROM ranges"), "name,end_ns\nstep,9\n");
}

TEST_F(Sql, EveryTableHasTheSchemasColumns) {
  std::string expected = "table_name,column_name\n";
  std::string order;
  for (const TableSchema& table : Tables()) {
    order += fmt::format("'{}',", table.name);
    for (const auto& column : table.columns)
      expected += fmt::format("{},{}\n", table.name, column.name);
  }
  EXPECT_EQ(Query("SELECT table_name, column_name FROM information_schema.columns "
                  "ORDER BY list_position([" +
                  order + "], table_name), ordinal_position"),
            expected);
}

TEST_F(Sql, ResultsOfAnyTypeAreShown) {
  EXPECT_EQ(Query("SELECT 1::TINYINT a, 2 a, 1.5 b, 0.1::FLOAT c, true d, [1, NULL] e, "
                  "DATE '2030-01-02' f, 1::HUGEINT << 64 g, NULL h",
                  "json"),
            "[\n"
            R"(  {"a": 1, "a_1": 2, "b": 1.5, "c": 0.1, "d": true, "e": "[1, NULL]", )"
            R"("f": "2030-01-02", "g": "18446744073709551616", "h": null})"
            "\n]\n");

  std::string expected = "n\n";
  for (int i = 0; i < 5000; ++i) expected += fmt::format("{}\n", i % 3 == 0 ? -1 : i);
  EXPECT_EQ(Query("SELECT if(range % 3 = 0, -1, range)::INTEGER n FROM range(5000)"), expected);
}

TEST_F(Sql, NamesOfAnyBytesStayTextAndStayApart) {
  for (const char* name : {"a\xff", "a\xfe", "=1+1", "\x1b[2J'; DROP VIEW kernels"})
    Kernel(name, 0, 1);
  EXPECT_EQ(Query("SELECT upper(name) n FROM kernels"),
            "n\nA\\XFF\nA\\XFE\n'=1+1\n\"\\x1b[2J'; DROP VIEW KERNELS\"\n");
}

TEST_F(Sql, TraceThatWasCutShortSaysSo) {
  Kernel("a", 0, 1);
  writer.Flush();
  finished = true;
  const Outcome outcome = Command({"sql", "run.wg", "SELECT code FROM diagnostics"});
  EXPECT_EQ(outcome.out, "code\ncut_short\n");
  EXPECT_THAT(outcome.err, HasSubstr("was cut short"));
}

TEST_F(Sql, MistakesAreNamed) {
  const auto fails = [&](const std::string& query, int status, const std::string& message) {
    const Outcome outcome = Command({"sql", "run.wg", query, "--format", "csv"});
    EXPECT_EQ(outcome.status, status) << query;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  };
  fails("SELEC 1", 1, "syntax error");
  fails("SELECT nam FROM kernels", 1, "\"nam\" not found");
  fails("SELECT if(range < 3000000, 1, error('too late')) FROM range(4000000) WHERE range % 9 = 0",
        1, "too late");
  fails("FROM warpglass_vector()", 1, "internal");
  fails(" ; ", 2, "the query is empty");
  fails("SELECT '\xff'", 2, "not UTF-8");
  EXPECT_EQ(Command({"sql", "run.wg"}).status, 2);
  EXPECT_THAT(Command({"sql", "run.wg", "SELECT 1", "-o", "run.wg"}).err, HasSubstr("is an input"));
}

TEST_F(TraceFile, SqlWithoutDuckDbSaysHowToGetIt) {
  for (const char* library : {"/no/such/libduckdb.so", "libm.so.6"}) {
    const Outcome outcome =
        Warpglass({"sql", folder / "run.wg", "SELECT 1"},
                  {.environment = {std::string("WARPGLASS_DUCKDB=") + library}});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(library), HasSubstr("Install a package")));
  }
}

TEST(RepairUtf8, EscapesOnlyWhatIsNotUtf8) {
  EXPECT_EQ(sql::RepairUtf8("plain µs 漢 😀"), std::nullopt);
  EXPECT_EQ(sql::RepairUtf8("\xffµ\xc0\x80z\xed\xa0\x80\xe6\xbc"),
            R"(\xffµ\xc0\x80z\xed\xa0\x80\xe6\xbc)");
}

}  // namespace
}  // namespace wg::test
