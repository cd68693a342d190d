// However a program is linked or instrumented, it runs as it does alone.
#include <gmock/gmock.h>

#include "support/by_name.h"
#include "support/traced.h"

#ifdef WARPGLASS_HAS_NVTX

namespace wg::test {
namespace {

struct Build {
  std::string name;
  Command compiler;
  std::string why_unrecorded;  // The diagnostic's code.
  std::string mistake;         // One of workers.c, which the sanitizer must still report.
  std::string report;
};

void PrintTo(const Build& build, std::ostream* out) { *out << build.name; }

// GCC's runtimes are shared libraries unless asked otherwise, and Clang's are part of the program.
const std::vector<Build> kBuilds{
    {"Static", {"gcc", "-static"}, "static_executable"},
    {"StaticPie", {"gcc", "-static-pie"}, "static_executable"},
    {"Address", {"gcc", "-fsanitize=address"}, "", "overflow", "heap-buffer-overflow"},
    {"AddressLinkedIn", {"gcc", "-fsanitize=address", "-static-libasan"}},
    {"Leak", {"gcc", "-fsanitize=leak"}},
    {"Undefined", {"gcc", "-fsanitize=undefined"}},
    {"Thread", {"gcc", "-fsanitize=thread"}, "", "race", "data race"},
    {"ThreadLinkedIn", {"gcc", "-fsanitize=thread", "-static-libtsan"}, "", "race", "data race"},
    {"ClangAddress", {"clang", "-fsanitize=address"}, "", "overflow", "heap-buffer-overflow"},
    {"ClangThread", {"clang", "-fsanitize=thread"}, "", "race", "data race"},
    {"ClangMemory", {"clang", "-fsanitize=memory"}, "memory_sanitizer"}};

class Builds : public testing::TestWithParam<Build> {
 protected:
  void SetUp() override {
    const Outcome compiled =
        RunProgram(GetParam().compiler + Command{"-I", WARPGLASS_NVTX_INCLUDE_DIR, "-I",
                                                 SourcePath("include"), "-pthread", "-o", program_,
                                                 SourcePath("tests/nvtx/workers.c"), "-ldl"});
    if (compiled.status != 0 && GetParam().compiler[0] == "clang") {
      GTEST_SKIP() << "needs Clang and its runtimes: " << compiled.err;
    }
    ASSERT_EQ(compiled.status, 0) << compiled.err;
    // conda-forge's GCC makes static PIEs that crash, and its LSan hangs as a library is loaded.
    const Command alone = Workers() + Command{GetParam().why_unrecorded.empty() ? "load" : ""};
    if (RunProgram(Command{"timeout", "-s", "KILL", "20"} + alone).status != 7)
      GTEST_SKIP() << "this compiler's program fails without Warpglass too";
  }

  // With options of the job's own, which replace any that it inherits. Older runtimes cannot start
  // where the kernel randomizes addresses widely.
  Command Workers() const {
    return {"setarch",
            "-R",
            "env",
            "ASAN_OPTIONS=protect_shadow_gap=0:intercept_tls_get_addr=0",
            "TSAN_OPTIONS=atexit_sleep_ms=0",
            program_};
  }

  TempDir folder_;
  std::string program_ = folder_ / "workers";
};

TEST_P(Builds, RunAsTheyDoAlone) {
  const Build& build = GetParam();
  const Traced run(Workers(), {"-q"});
  EXPECT_EQ(run.outcome.status, 7);
  EXPECT_EQ(run.outcome.out, "done\n");
  EXPECT_EQ(run.outcome.err, "");
  if (build.why_unrecorded.empty()) {
    EXPECT_EQ(CountByName<store::RangeRow>(run.trace),
              (NameCounts{{"in a thread", 20'000}, {"in a child", 2}, {"whole", 1}}));
  } else {
    EXPECT_EQ(run.Diagnostics()[build.why_unrecorded], 1);
    EXPECT_EQ(run.All<store::ProcessRow>().at(0).ending.view, "exit");
  }

  if (build.mistake.empty()) return;
  const Outcome alone = RunProgram(Workers() + Command{build.mistake});
  const Traced faulty(Workers() + Command{build.mistake}, {"-q"});
  EXPECT_THAT(faulty.outcome.err, testing::HasSubstr(build.report));
  EXPECT_EQ(faulty.outcome.status, alone.status);
}

INSTANTIATE_TEST_SUITE_P(Of, Builds, testing::ValuesIn(kBuilds), testing::PrintToStringParamName());

}  // namespace
}  // namespace wg::test

#endif
