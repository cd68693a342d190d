#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "export/perfetto.h"
#include "support/paths.h"
#include "support/run.h"

namespace wg::test {

class WithPerfetto : public testing::Test {
 protected:
  void SetUp() override {
    if (std::string_view(PERFETTO_UI_DIR).empty()) {
      GTEST_SKIP() << "Perfetto's parser is missing; scripts/test gets it from conda-forge.";
    }
  }

  // Exports the trace. Whatever the parser took for an error or a loss comes after the rows.
  std::string ExportAndQuery(const store::Trace& trace, const std::string& query) {
    std::string bytes;
    notes = exports::WritePerfetto(trace, [&](std::string_view part) { bytes += part; });
    const TempDir folder;
    WriteFile(folder / "trace", bytes);
    const std::string complaints =
        "SELECT 'stats ' || name FROM stats WHERE value > 0 AND (severity != 'info' OR "
        "name GLOB 'flow_*' OR name = 'misplaced_end_event')";
    const Outcome outcome = RunProgram({"node", SourcePath("tests/perfetto/query.js"),
                                        PERFETTO_UI_DIR, folder / "trace", query, complaints});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::vector<std::string> notes;
};

}  // namespace wg::test
