#include <gtest/gtest.h>

#include <filesystem>

#include "support/by_name.h"
#include "support/traced.h"

namespace wg::test {
namespace {

void ExpectScopes(const std::string& path) {
  SCOPED_TRACE(path);
  const auto trace = store::Trace::Open(path);
  EXPECT_TRUE(trace.complete());
  EXPECT_EQ(CountByName<store::RangeRow>(trace), (NameCounts{{"step", 3}, {"work", 3}}));
  for (const auto& range : store::ReadAll<store::RangeRow>(trace)) {
    EXPECT_GE(range.end_ns, range.start_ns);
  }
}

TEST(SdkPackage, ASeparateProjectBuildsAgainstAMovedTreeAndIsRecorded) {
  const TempDir folder;
  const auto run = [&](const Command& command) {
    const Outcome outcome = RunProgram(command, {folder.path()});
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    return outcome.out;
  };
  run({"cmake", "--install", BuildPath(""), "--component", "core", "--prefix", folder / "first"});
  const std::string tree = folder / "moved tree";
  std::filesystem::rename(folder / "first", tree);
  run({"cmake", "-G", "Ninja", "-S", SourcePath("tests/sdk/project"), "-B", "build",
       "-DCMAKE_PREFIX_PATH=" + tree});
  run({"cmake", "--build", "build"});
  ASSERT_FALSE(HasFailure());

  for (const std::string name : {"user_c", "user_cpp"}) {
    const std::string program = folder / ("build/" + name);
    EXPECT_EQ(run({program}), "");

    EXPECT_EQ(run({program, name + "-started.wg"}), "0 0 ");
    ExpectScopes(folder / (name + "-started.wg"));

    EXPECT_EQ(
        run({tree + "/bin/warpglass", "trace", "-o", name + ".wg", "--", program, "unused.wg"}),
        "1 1 ");
    ExpectScopes(folder / (name + ".wg"));
    EXPECT_FALSE(std::filesystem::exists(folder / "unused.wg"));
  }
}

}  // namespace
}  // namespace wg::test
