// Made-up samples and counts on real cubins, for the cases that no capture holds.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "inspect/fixture.h"
#include "record/inspect/pass.h"
#include "support/trace_builder.h"
#include "wire/harvest.h"

namespace wg::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using wire::Harvest;

class Joining : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(TestCubin("sm_90"))) GTEST_SKIP() << "built without CUDA";
    if (Nvdisasm().empty()) GTEST_SKIP() << "no nvdisasm";
    WriteFile(wire::CubinPath(raw.path(), 1), ReadFile(TestCubin("sm_90")));
  }

  // Each process launches `kernel` once, for 1,000 cycles.
  Inspected Join(const std::vector<Harvest>& harvests, const std::string& kernel,
                 const Command& options = {}, const std::string& nvdisasm = Nvdisasm()) {
    store::Writer writer(os::File::Create(raw / "sampled.wg", os::IfExists::kReplace));
    writer.Add(store::DeviceRow{.device = 0, .clock_khz = 2'000'000});
    int64_t process = 0;
    for (const Harvest& harvest : harvests) {
      writer.Add(store::ProcessRow{++process, 100 + process});
      writer.Add(store::KernelRow{
          .name = kernel, .start_ns = 0, .end_ns = 500, .device = 0, .process = process});
      wire::RecordBuffer records;
      harvest.WriteTo(records);
      WriteFile(raw / fmt::format("samples.{}", process), records.bytes);
    }
    writer.Finish();
    return {Command{"--once", "--from-raw", raw.path()} + options,
            {"true"},
            {.environment = {"WARPGLASS_NVDISASM=" + nvdisasm}}};
  }

  static Harvest Sampled(const std::string& symbol, const Harvest::Series& waits,
                         uint32_t cubin = 1) {
    return {.functions = {{{cubin, symbol}, {.series = {{"long_scoreboard", waits}}}}}};
  }

  // Where that opcode last stands in a kernel of the first cubin.
  uint32_t AddressOf(const std::string& kernel, const std::string& opcode) {
    uint32_t address = 0;
    const Inspected run = Join({Sampled(kernel, {{0, 1}})}, kernel);
    for (const auto& row : run.All<store::InstructionRow>()) {
      if (row.opcode == opcode) address = row.address;
    }
    return address;
  }

  TempDir raw;
};

TEST_F(Joining, AWaitIsChargedToItsLoadWithOrWithoutNvdisasm) {
  const Harvest harvest = Sampled("Chase", {{AddressOf("Chase", "STG"), 150}, {0, 50}});
  const Inspected with = Join({harvest}, "Chase");
  const Inspected without = Join({harvest}, "Chase", {}, "/no/nvdisasm");
  for (const Inspected* run : {&with, &without}) {
    const std::vector<Cells> lines = run->Rows("lines", "Chase");
    EXPECT_THAT(lines[0].at("text"), HasSubstr("at = next[at]"));
    EXPECT_EQ(lines[0].at("cycles"), "750");
    EXPECT_EQ(lines[0].at("memory_latency_cycles"), "750");
    EXPECT_EQ(lines[0].at("instructions"), "");
    EXPECT_EQ(lines[0].at("few_samples") + lines[1].at("few_samples"), "falsetrue");
  }
  EXPECT_EQ(with.Top("lines", "Chase").at("cause"), "pointer chasing");
  EXPECT_EQ(with.Complaints(), "");
  EXPECT_THAT(without.Complaints(), HasSubstr("nvdisasm was not found"));
  EXPECT_THAT(Warpglass({"report", without.path, "--view", "blocks"}).err,
              HasSubstr("need nvdisasm"));
}

TEST_F(Joining, AToolkitFunctionIsChargedToItsCaller) {
  const Inspected run = Join({Sampled("Caller", {{AddressOf("Caller", "REDG"), 500}})}, "Caller");
  const std::vector<Cells> lines = run.Rows("lines", "Caller");
  EXPECT_THAT(lines[0].at("text"), HasSubstr("atomicAdd(total"));
  EXPECT_EQ(lines[0].at("self_cycles"), "1000");
}

TEST_F(Joining, WithoutLineInfoItReportsByInstruction) {
  WriteFile(wire::CubinPath(raw.path(), 1), ReadFile(TestCubin("no_lines")));
  const Inspected run = Join({Sampled("Chase", {{AddressOf("Chase", "STG"), 150}})}, "Chase");
  EXPECT_THAT(run.outcome.err, testing::ContainsRegex("Costliest instructions\n.*\n.*100.0%.*LDG"));
  EXPECT_THAT(run.Complaints(), HasSubstr("-lineinfo"));
  EXPECT_THAT(run.Rows("lines", "Chase"), testing::IsEmpty());
}

TEST_F(Joining, ADamagedOrMissingCubinGivesADiagnosticAndAddresses) {
  WriteFile(wire::CubinPath(raw.path(), 2), ReadFile(TestCubin("sm_90")).substr(0, 3000));
  for (const auto& [cubin, code] : {std::pair(2, "cubin_damaged"), std::pair(3, "cubin_missing")}) {
    const Inspected run = Join({Sampled("Chase", {{0x40, 7}}, cubin)}, "Chase");
    EXPECT_EQ(run.outcome.status, 0);
    EXPECT_EQ(run.Diagnostics().at(code), 1);
    EXPECT_EQ(run.Top("instructions", "Chase").at("pc"), "0x0040");
    EXPECT_EQ(run.Top("instructions", "Chase").at("samples"), "7");
  }
}

TEST_F(Joining, ProcessesAddUpAndDifferentCodeStaysApart) {
  WriteFile(wire::CubinPath(raw.path(), 2), ReadFile(TestCubin("sm_80")));
  const Inspected run = Join(
      {Sampled("Chase", {{0, 10}}), Sampled("Chase", {{0, 20}}), Sampled("Chase", {{0, 5}}, 2)},
      "Chase");
  std::string kernels;
  for (Cells row : run.Rows("inspections", "Chase")) {
    kernels += fmt::format("{} {} {} {}\n", row["variant"], row["architecture"], row["launches"],
                           row["samples"]);
  }
  EXPECT_EQ(kernels, "1 sm_90 2 30\n2 sm_80 1 5\n");
}

TEST_F(Joining, VariantsInOneProcessHaveSharesButNoCycles) {
  WriteFile(wire::CubinPath(raw.path(), 2), ReadFile(TestCubin("sm_80")));
  WriteFile(wire::CubinPath(raw.path(), 3), ReadFile(TestCubin("sm_90")));
  Harvest harvest = Sampled("Chase", {{0, 10}});
  harvest.functions.merge(Sampled("Chase", {{0, 5}}, 2).functions);
  harvest.functions.merge(Sampled("Chase", {{0, 20}}, 3).functions);
  const Inspected run = Join({harvest}, "Chase");
  EXPECT_EQ(run.trace.RowCount(store::TableId::inspections), 2);
  const Cells line = run.Top("lines", "Chase");
  EXPECT_EQ(line.at("samples"), "30");
  EXPECT_EQ(line.at("cycles"), "");
  EXPECT_EQ(run.Diagnostics().at("few_samples"), 2);
}

TEST(Counting, TakesKernelsOfAnyNameAndNumber) {
  const auto plan_for = [](size_t kernels) {
    record::PassResult sampled{TraceBuilder().Build()};
    record::ProcessHarvest& process = sampled.processes.emplace_back();
    for (size_t i = 0; i < kernels; ++i) {
      const std::string symbol = std::string(5000, 'k') + std::to_string(i);
      process.harvest.kernels[symbol].count = 1000;
      process.times[symbol].launches = 1000;
    }
    return wire::FormatLaunchChoices(record::ChoicesToCount({.most_kernels = kernels}, &sampled));
  };
  EXPECT_EQ(wire::ParseLaunchChoices(plan_for(400)).size(), 400U);
  EXPECT_EQ(plan_for(1000), "*:1:1:10");
}

TEST(Counting, IsSpreadThroughTheRunAndOutOfStepWithIt) {
  for (const uint64_t launches : {1, 10, 11, 59, 120, 100'000}) {
    record::PassResult sampled{TraceBuilder().Build()};
    sampled.processes.push_back({1, {.kernels = {{"k", {launches}}}}, {{"k", {"k", 1}}}});
    const wire::LaunchChoice choice = record::ChoicesToCount({}, &sampled).at(0);
    uint64_t taken = 0, even = 0, late = 0;
    for (uint64_t launch = 1; launch <= launches; ++launch) {
      if (!choice.Takes(launch)) continue;
      ++taken;
      even += launch % 2 == 0;
      late += launch > (launches + 1) / 2;
    }
    EXPECT_EQ(taken, std::min<uint64_t>(launches, 10)) << launches;
    EXPECT_EQ(even, taken / 2) << launches;
    EXPECT_NEAR(static_cast<double>(late), static_cast<double>(taken) / 2, 1) << launches;
  }
}

TEST_F(Joining, ASeparatelyCompiledFunctionFollowsItsKernel) {
  WriteFile(wire::CubinPath(raw.path(), 1), ReadFile(TestCubin("separate")));
  Harvest harvest = Sampled("Caller", {{0, 10}});
  harvest.functions[{1, "_Z6Calledff"}].series["wait"][0] = 90;
  const Inspected run = Join({harvest}, "Caller");
  EXPECT_THAT(run.Top("lines", "Caller").at("text"), HasSubstr("float Called("));
  EXPECT_EQ(Cell(run.path, "instructions", {{"samples", "90"}}, "function"),
            "Called(float, float)");
}

TEST_F(Joining, SourceIsStoredUnlessUnwantedOrChanged) {
  const std::vector<Harvest> harvests{Sampled("Chase", {{0, 10}})};
  EXPECT_THAT(Join(harvests, "Chase").outcome.err, HasSubstr("int at = threadIdx.x;"));
  const Inspected without = Join(harvests, "Chase", {"--no-source"});
  EXPECT_EQ(without.trace.RowCount(store::TableId::source_lines), 0);
  EXPECT_THAT(without.outcome.err, HasSubstr("nested.cu:"));

  const TempDir moved;
  std::string source = ReadFile(SourcePath("tests/symbols/kernels/nested.cu"));
  WriteFile(moved / "nested.cu", source.replace(source.find("int at = "), 4, "\x1b[2J"));
  const Inspected odd = Join(harvests, "Chase", {"--source-dir", moved.path()});
  EXPECT_THAT(odd.outcome.err, HasSubstr("\\x1b[2Jat = threadIdx.x;"));
  WriteFile(moved / "nested.cu", "\n" + source);
  const Inspected changed = Join(harvests, "Chase", {"--source-dir", moved.path()});
  EXPECT_THAT(changed.Complaints(), HasSubstr("nested.cu has changed since it was compiled"));
  EXPECT_THAT(changed.outcome.err, Not(HasSubstr("threadIdx")));
}

}  // namespace
}  // namespace wg::test
