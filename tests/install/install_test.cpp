// The installed tree and the tarball work from wherever they are put.
#include <gmock/gmock.h>

#include <filesystem>
#include <sstream>

#include "support/paths.h"
#include "support/run.h"

namespace wg::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class Install : public testing::Test {
 protected:
  std::string Succeed(const Command& command) {
    const Outcome outcome = RunProgram(command, {.folder = folder.path()});
    EXPECT_EQ(outcome.status, 0) << command[0] << ": " << outcome.err;
    return outcome.out;
  }

  // Moves the tree, and makes run.wg with it.
  void MoveAndTrace(const std::string& tree) {
    fs::rename(tree, moved);
    fs::create_symlink(moved / "bin/warpglass", warpglass);
    const std::string layers =
        Succeed({warpglass, "trace", "-o", "run.wg", "--", "sh", "-c",
                 "\"$0\" && echo $OPENCL_LAYERS", BuildPath("examples/vector_add_opencl")});
    EXPECT_THAT(layers, HasSubstr(moved.string()));
    EXPECT_THAT(Succeed({warpglass, "report", "run.wg", "--view", "kernels", "--format", "json"}),
                HasSubstr(R"("name": "vector_add", "calls": 50,)"));
  }

  TempDir folder;
  fs::path moved = folder / "moved";
  std::string warpglass = folder / "link";
};

TEST_F(Install, TarballTracesAndNeedsOnlyLibc) {
  Succeed({CPACK_COMMAND, "--config", BuildPath("CPackConfig.cmake"), "-D",
           "CPACK_PACKAGE_FILE_NAME=tree", "-B", folder.path()});
  Succeed({"tar", "xf", "tree.tar.gz"});
  MoveAndTrace(folder / "tree");

  EXPECT_TRUE(fs::exists(moved / "share/doc/warpglass/LICENSE"));
  Command list_needs = {"readelf", "--dynamic", warpglass};
  for (const auto& library : fs::directory_iterator(moved / "lib/warpglass")) {
    // That one is loaded only into PyTorch, whose libstdc++ it has to share.
    if (library.is_regular_file() && library.path().filename() != "libwarpglass_torch.so")
      list_needs.push_back(library.path());
  }
  std::istringstream lines(Succeed(list_needs));
  for (std::string line; std::getline(lines, line);) {
    if (line.find("PATH)") != std::string::npos) {
      EXPECT_THAT(line, testing::EndsWith("[$ORIGIN/../lib/warpglass/shipped]"));
    }
    if (line.find("(NEEDED)") == std::string::npos) continue;
    const size_t start = line.find('[') + 1;
    const std::string name = line.substr(start, line.find(']') - start);
    if (fs::exists(moved / "lib/warpglass/shipped" / name)) continue;
    EXPECT_THAT(name, testing::ContainsRegex(R"(^(lib(c|m|dl|pthread|rt)|ld-linux.*)\.so)"));
  }
}

TEST_F(Install, TheObserverOfPyTorchRunsOnTheLibstdcxxOfGcc8) {
  EXPECT_THAT(
      Succeed({"readelf", "--version-info", BuildPath("lib/warpglass/libwarpglass_torch.so")}),
      testing::AllOf(HasSubstr("GLIBCXX_3.4"),
                     Not(testing::ContainsRegex(R"(GLIBCXX_3\.4\.(2[5-9]|[3-9][0-9]))")),
                     Not(testing::ContainsRegex(R"(CXXABI_1\.3\.1[2-9])"))));
}

TEST_F(Install, FullTreeAlsoAnswersSql) {
  if (!fs::exists(BuildPath("lib/warpglass/duckdb"))) GTEST_SKIP() << "DuckDB is missing.";
  Succeed({CMAKE_COMMAND, "--install", BuildPath(""), "--prefix", folder / "tree"});
  MoveAndTrace(folder / "tree");

  EXPECT_THAT(
      Succeed({warpglass, "sql", "run.wg", "SELECT count(*) n FROM kernels", "--format", "json"}),
      HasSubstr(R"({"n": 50})"));
  EXPECT_THAT(Succeed({"ldd", moved / "lib/warpglass/duckdb/libduckdb.so"}),
              Not(HasSubstr("deps/duckdb")));
}

}  // namespace
}  // namespace wg::test
