// The `export` command. tests/perfetto checks what is in a Perfetto file.
#include <fmt/core.h>

#include <set>

#include "sql/fixture.h"

namespace wg::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using Export = TraceFile;
using ExportParquet = WithDuckDb;

std::set<std::string> Listing(const std::string& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

TEST_F(ExportParquet, HoldsEveryRowOfEveryTable) {
  for (int i = 0; i < 70'000; ++i)
    Kernel(i % 2 == 0 ? "even\xff" : "", i, i % 3 == 0 ? store::kNull : i + 1);
  writer.Add(store::SampleRow{.name = "power", .value = 1.5});
  ASSERT_EQ(Command({"export", "run.wg", "--format", "parquet", "-o", "it's/new"}).status, 0);

  std::string differences;
  for (const store::TableSchema& table : store::Tables()) {
    differences += fmt::format(
        "(SELECT count(*) FROM ((FROM {0} EXCEPT ALL FROM {1}) UNION ALL (FROM {1} EXCEPT ALL FROM "
        "{0}))) + ",
        table.name, fmt::format("'it''s/new/{}.parquet'", table.name));
  }
  EXPECT_EQ(Query("SELECT " + differences + "0 wrong, count(*) n FROM 'it''s/new/kernels.parquet'"),
            "wrong,n\n0,70000\n");
  EXPECT_EQ(Listing(folder / "it's/new").size(), store::Tables().size());
}

TEST_F(ExportParquet, ReplacesOnlyItsOwnFilesAndOnlyIfForced) {
  const test::Command command = {"export", "run.wg", "--format", "parquet", "-o", "."};
  WriteFile(folder / "ranges.parquet", "old");
  EXPECT_THAT(Command(command).err, HasSubstr("ranges.parquet already exists"));
  EXPECT_THAT(Listing(folder.path()), ElementsAre("ranges.parquet", "run.wg"));
  EXPECT_EQ(Command(command + test::Command{"--force"}).status, 0);
  EXPECT_EQ(Query("SELECT count(*) n FROM 'ranges.parquet'"), "n\n0\n");
}

TEST_F(Export, NeverReplacesAnInputOrARecording) {
  Kernel("a", 0, 1);
  const auto refusal = [&](const std::string& input, const std::string& format,
                           const std::string& out) {
    const Outcome outcome = Command({"export", input, "--format", format, "-o", out, "--force"});
    EXPECT_EQ(outcome.status, 1);
    return outcome.err;
  };
  fs::create_symlink("run.wg", folder / "link");
  WriteFile(folder / "trace.json", "[]");
  EXPECT_THAT(refusal("run.wg", "perfetto", "./run.wg"), HasSubstr("is an input"));
  const std::string recording = ReadFile(folder / "run.wg");
  EXPECT_THAT(refusal("run.wg", "perfetto", "link"), HasSubstr("is an input"));
  EXPECT_THAT(refusal(".", "perfetto", "trace.json"), HasSubstr("is an input"));
  EXPECT_THAT(refusal("trace.json", "perfetto", "run.wg"), HasSubstr("is a recording"));
  EXPECT_THAT(refusal("run.wg", "parquet", "run.wg"), HasSubstr("is not a folder"));
  EXPECT_EQ(ReadFile(folder / "run.wg"), recording);
}

TEST_F(Export, ReplacesAnOlderExportOnlyIfForced) {
  Kernel("a", 0, 1);
  WriteFile(folder / "out", "old");
  EXPECT_THAT(Command({"export", "run.wg", "--format", "perfetto", "-o", "out"}).err,
              HasSubstr("--force"));
  EXPECT_EQ(ReadFile(folder / "out"), "old");
  EXPECT_EQ(Command({"export", "run.wg", "--format", "perfetto", "-o", "out", "--force"}).status,
            0);
  EXPECT_EQ(ReadFile(folder / "out"),
            Command({"export", "run.wg", "--format", "perfetto", "-o", "-"}).out);
}

TEST_F(Export, FailedWriteLeavesTheOlderExport) {
  for (int i = 0; i < 10'000; ++i) Kernel("a", i, i + 1);
  writer.Finish();
  WriteFile(folder / "out", "old");
  const Outcome outcome = RunProgram(
      {"sh", "-c",
       "trap '' XFSZ; ulimit -f 8; \"$0\" export run.wg --format perfetto -o out --force",
       BuildPath("bin/warpglass")},
      {.folder = folder.path()});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("File too large"));
  EXPECT_EQ(ReadFile(folder / "out"), "old");
  EXPECT_THAT(Listing(folder.path()), ElementsAre("out", "run.wg"));
}

}  // namespace
}  // namespace wg::test
