#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "import/samples.h"
#include "support/paths.h"
#include "support/run.h"

namespace wg::test {
namespace {

using testing::HasSubstr;

class ImportCommand : public testing::Test {
 protected:
  // In the script, $0 is the executable.
  Outcome Shell(const std::string& script) const {
    return RunProgram({"/bin/sh", "-c", script, BuildPath("bin/warpglass")},
                      {.folder = folder_.path()});
  }

  void ExpectRefused(const std::string& name, const std::string& bytes,
                     const std::string& why) const {
    WriteFile(folder_ / name, bytes);
#ifdef __SANITIZE_ADDRESS__
    const std::string cap;  // AddressSanitizer reserves terabytes.
#else
    const std::string cap = "ulimit -v 1048576; ";
#endif
    const Outcome outcome = Shell(cap + "\"$0\" import -o out.wg " + name);
    EXPECT_EQ(outcome.status, 1) << name;
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(name), HasSubstr(why)));
    EXPECT_FALSE(std::filesystem::exists(folder_ / "out.wg"));
  }

  store::Trace Written() const { return store::Trace::Open(folder_ / "out.wg"); }

  TempDir folder_;
};

TEST_F(ImportCommand, GoesByContentAndTakesPipes) {
  WriteFile(folder_ / "wrong.sqlite", Gzip(Fixture("pytorch.json")));
  WriteFile(folder_ / "wrong.json", SqliteFile(Fixture("nsight_systems.sql")));
  ASSERT_EQ(Shell("\"$0\" import wrong.sqlite -o first.wg").status, 0);
  for (const auto& [input, kernels] :
       {std::pair{"wrong.sqlite", 3}, {"wrong.json", 2}, {"first.wg", 3}}) {
    EXPECT_EQ(Shell(std::string("cat ") + input + " | \"$0\" import - -o out.wg --force").status,
              0);
    EXPECT_EQ(Written().RowCount(store::TableId::kernels), kernels) << input;
  }
}

TEST_F(ImportCommand, MergesAFolderAndCountsWhatIsNoTrace) {
  std::filesystem::create_directories(folder_ / "logs/deeper");
  WriteFile(folder_ / "logs/a.sqlite", SqliteFile(Fixture("nsight_systems.sql")));
  WriteFile(folder_ / "logs/deeper/b.json", Fixture("pytorch.json"));
  WriteFile(folder_ / "logs/config.json", R"({"batch": 8})");
  WriteFile(folder_ / "logs/notes.txt", "hello");
  ASSERT_EQ(Shell("\"$0\" import logs logs/a.sqlite -o out.wg").status, 0);
  EXPECT_EQ(Rows(Written(), "processes", "process,name,rank"), "0|python|3\n1|app|\n2|helper|\n");
  EXPECT_THAT(Rows(Written(), "diagnostics", "code,count"), HasSubstr("skipped_file|2\n"));
}

TEST_F(ImportCommand, CountsAFileBesideItsOwnImportOnceAndSaysSo) {
  WriteFile(folder_ / "in.json", Fixture("pytorch.json"));
  ASSERT_EQ(Shell("\"$0\" import in.json -o in.wg").status, 0);
  EXPECT_THAT(Shell("\"$0\" import . -o out.wg").err,
              testing::AllOf(HasSubstr("was left out"), HasSubstr("Kernels: 3,")));
}

TEST_F(ImportCommand, ReplacesNothingUnasked) {
  WriteFile(folder_ / "in.json", Fixture("jax.json"));
  WriteFile(folder_ / "old.wg", "precious");
  WriteFile(folder_ / "bad.json", "garbage");
  EXPECT_THAT(Shell("\"$0\" import in.json -o old.wg").err, HasSubstr("--force"));
  EXPECT_EQ(Shell("\"$0\" import bad.json -o old.wg --force").status, 1);
  EXPECT_EQ(Shell("\"$0\" import in.json -o ./in.json --force").status, 2);
  EXPECT_EQ(ReadFile(folder_ / "old.wg"), "precious");
  EXPECT_EQ(ReadFile(folder_ / "in.json"), Fixture("jax.json"));
}

TEST_F(ImportCommand, RefusesWhatIsNoTrace) {
  ExpectRefused("empty", "", "is empty");
  ExpectRefused("garbage", "\x93\x07 no trace", "begins with \"?? no trace\"");
  ExpectRefused("brace", "{\x93\x07 no trace", "not a Chrome trace");
  ExpectRefused("numbers", "[1, 2, 3]", "not a Chrome trace");
  ExpectRefused("events", R"({"traceEvents": [1, 2, {"a": 3}]})", "not a Chrome trace");
  ExpectRefused("report.nsys-rep", "\x01\x02", "nsys export --type sqlite");
  ExpectRefused("archive", "PK\3\4", "packed with zip");
}

TEST_F(ImportCommand, RefusesWhatWouldExhaustIt) {
  const std::string deep(100'000, '[');
  ExpectRefused("deep", deep, "nested over 256 deep");
  ExpectRefused("deep_args", R"({"traceEvents": [{"ph": "X", "args": {"a": )" + deep,
                "nested over 256 deep");
  ExpectRefused("long", R"([{"ph": "X", "name": ")" + std::string(17 << 20, 'x'),
                "longer than 16 MiB");
  const std::string spaces = Gzip(std::string(4 << 20, ' '));
  std::string bomb = Gzip("[");
  for (int i = 0; i < 1024; ++i) bomb += spaces;
  ExpectRefused("bomb", bomb, "gzip bomb");
}

}  // namespace
}  // namespace wg::test
