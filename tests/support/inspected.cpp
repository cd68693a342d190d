#include "support/inspected.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/error.h"

namespace wg::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

double Number(const Cells& row, const std::string& column) { return std::stod(row.at(column)); }

void ExpectTopLine(const Inspected& run, const std::string& kernel, const std::string& cause) {
  const Cells line = run.Top("lines", kernel);
  EXPECT_THAT(line.at("text"), EndsWith("top: " + kernel));
  EXPECT_EQ(line.at("cause"), cause) << kernel;
  EXPECT_EQ(run.Top("inspections", kernel).at("cause"), cause) << kernel;
}

// The call of inlined code costs at least what that code does.
void ExpectCallSite(const Inspected& run, const std::string& kernel) {
  const std::vector<Cells> lines = run.Rows("lines", kernel);
  const auto call = std::ranges::find_if(
      lines, [&](const Cells& row) { return row.at("text").ends_with("call: " + kernel); });
  ASSERT_NE(call, lines.end());
  EXPECT_GE(Number(*call, "cycles"), Number(lines[0], "cycles"));
  EXPECT_LT(Number(*call, "self_cycles"), Number(lines[0], "cycles") / 2);
}

}  // namespace

InspectRun::InspectRun(const Command& options, const Command& command, const RunOptions& how)
    : outcome(Warpglass(Command{"inspect", "-o", path} + options + Command{"--"} + command, how)) {
  if (!std::filesystem::exists(path)) throw Error("no trace was written: {}", outcome.err);
}

std::vector<Cells> Inspected::Rows(const std::string& view, const std::string& kernel) const {
  std::vector<Cells> rows = ViewRows(path, view);
  std::erase_if(rows, [&](const Cells& row) {
    return row.at("kernel").substr(0, row.at("kernel").find('(')) != kernel;
  });
  return rows;
}

void ExpectKnownAnswers(const Inspected& run) {
  EXPECT_EQ(run.Top("inspections", "copy").at("instructions"), "27262976");
  EXPECT_EQ(run.Top("inspections", "gather").at("instructions"), "35651584");
  EXPECT_EQ(run.Top("inspections", "math").at("instructions"), "568328192");
  EXPECT_EQ(Number(run.Top("inspections", "copy"), "instructions_per_thread"), 13);
  ExpectTopLine(run, "copy", "memory latency");
  ExpectTopLine(run, "gather", "scattered accesses");
  ExpectTopLine(run, "math", "arithmetic");
  const Cells load = run.Top("lines", "gather");
  EXPECT_EQ(Number(load, "sectors_ratio"), 8);
  EXPECT_GT(Number(load, "memory_latency_cycles"),
            0.7 * Number(run.Top("inspections", "gather"), "cycles"));
  EXPECT_EQ(run.Top("instruction-mix", "math").at("category"), "fp32");
  EXPECT_THAT(run.Top("stalls", "gather").at("meaning"), HasSubstr("waited for global"));
}

void ExpectPlantedFaults(const Inspected& run) {
  ExpectTopLine(run, "hot_loop", "hot loop");
  ExpectTopLine(run, "bank_conflicts", "bank conflicts");
  ExpectTopLine(run, "divergence", "divergence");
  ExpectTopLine(run, "pointer_chase", "pointer chasing");
  ExpectTopLine(run, "contended_atomics", "contended atomics");
  ExpectTopLine(run, "spills", "register spills");
  EXPECT_THAT(run.Top("lines", "caller").at("text"), EndsWith("top: caller"));
  ExpectCallSite(run, "hot_loop");
  EXPECT_EQ(run.Top("blocks", "hot_loop").at("cause"), "hot loop");
  EXPECT_EQ(Number(run.Top("blocks", "divergence"), "divergence"), 30.0 / 32);
  EXPECT_EQ(Number(run.Top("lines", "bank_conflicts"), "bank_conflict_ratio"), 32);
}

void ExpectChosenSteps(const Inspected& run) {
  const Cells kernel = run.Top("inspections", "growing");
  EXPECT_EQ(kernel.at("launches"), "3");
  EXPECT_EQ(kernel.at("counted_launches"), "3");
  // Each warp runs the first instruction once, and launch n has n * 1024 blocks of 8 warps.
  EXPECT_EQ(Number(run.Top("instructions", "growing"), "executions"), 12 * 1024 * 8);
  EXPECT_GT(Number(kernel, "samples"), 1000);
}

void ExpectJitLines(const Inspected& run) {
  EXPECT_THAT(run.Top("lines", "triton_gather").at("text"), HasSubstr("return tl.load("));
  EXPECT_THAT(run.Top("lines", "triton_gather").at("file"), EndsWith("/jit.py"));
  EXPECT_EQ(run.Top("lines", "nvrtc_gather").at("line"), "4");
}

void ExpectCyclesOf(const std::string& counted, const Inspected& run) {
  const std::vector<Cells> kernels = ViewRows(run.path, "inspections");
  EXPECT_EQ(kernels.size(), 11);
  for (const Cells& kernel : kernels) {
    const double cycles = Shown(counted, kernel.at("kernel"), "sm__cycles_elapsed.avg");
    EXPECT_NEAR(Number(kernel, "cycles"), cycles, cycles / 10) << kernel.at("kernel");
  }
}

}  // namespace wg::test
