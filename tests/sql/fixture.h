#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <utility>

#include "store/writer.h"
#include "support/paths.h"
#include "support/run.h"

namespace wg::test {

// A trace file, which a test fills through `writer`.
class TraceFile : public testing::Test {
 protected:
  void Kernel(std::string_view name, int64_t start_ns, int64_t end_ns) {
    writer.Add(store::KernelRow{.name = name, .start_ns = start_ns, .end_ns = end_ns});
  }

  // Runs the executable in the trace's folder.
  Outcome Command(const test::Command& arguments) {
    if (!std::exchange(finished, true)) writer.Finish();
    return Warpglass(arguments, {.folder = folder.path()});
  }

  std::string Query(const std::string& query, const std::string& format = "csv") {
    Outcome outcome = Command({"sql", "run.wg", query, "--format", format});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    std::erase(outcome.out, '\r');  // CSV's lines end in CRLF.
    return outcome.out;
  }

  TempDir folder;
  store::Writer writer{os::File::Create(folder / "run.wg", os::IfExists::kRefuse)};
  bool finished = false;
};

class WithDuckDb : public TraceFile {
 protected:
  void SetUp() override {
    if (std::filesystem::exists(BuildPath("lib/warpglass/duckdb/libduckdb.so"))) return;
    GTEST_SKIP() << "DuckDB is missing; scripts/build gets it from conda-forge.";
  }
};

}  // namespace wg::test
