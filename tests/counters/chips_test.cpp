// The default metrics on every chip that CUPTI knows, from Turing on.
#include <regex>

#include "analysis/counters/meanings.h"
#include "analysis/views/views.h"
#include "counters/fixture.h"
#include "nvidia/counters/metric_names.h"
#include "nvidia/counters/metric_sets.h"
#include "support/trace_builder.h"

namespace wg::test {
namespace {

using analysis::Meaning;
using nvidia::Engine;
using testing::HasSubstr;
using Names = std::vector<std::string>;

class Chips : public WithCupti {
 protected:
  static std::vector<nvidia::Catalog> Catalogs(Engine engine) {
    const auto api = nvidia::CounterApi::Load();
    std::vector<nvidia::Catalog> catalogs;
    for (const std::string& chip : api.KnownChips()) {
      if (!chip.starts_with("GV")) catalogs.emplace_back(api, chip, engine);
    }
    EXPECT_GE(catalogs.size(), 18);
    return catalogs;
  }
  static Names SetOn(const nvidia::Catalog& catalog, const char* set) {
    return nvidia::Available(catalog, nvidia::FindMetricSet(set).metrics);
  }
};

bool Holds(const Names& metrics, Meaning meaning) {
  return std::ranges::any_of(metrics, [&](const std::string& name) {
    return analysis::MeaningOf(name) == meaning ||
           analysis::MeaningOf(name + ".per_second") == meaning;
  });
}

// These share the CPU's memory, and count no DRAM bytes.
bool IsIntegrated(const std::string& chip) { return chip.ends_with('B') || chip.ends_with('C'); }

void ExpectVerdictOrReason(const Names& metrics, bool has_dram, bool has_tensor) {
  EXPECT_EQ(Holds(metrics, Meaning::kDramBusy), has_dram);
  EXPECT_EQ(Holds(metrics, Meaning::kTensorBusy), has_tensor);
  TraceBuilder builder;
  for (const std::string& name : metrics) {
    builder.Add(store::CounterRow{.kernel = "k", .launch = 1, .metric = name, .value = 10});
  }
  const analysis::Table roofline = analysis::RooflineView(builder.Build());
  EXPECT_EQ(roofline.size(), has_dram && has_tensor);
  if (!has_dram) {
    EXPECT_THAT(roofline.notes, testing::Contains(HasSubstr("DRAM")));
  }
  if (!has_tensor) {
    EXPECT_THAT(roofline.notes, testing::Contains(HasSubstr("tensor pipes")));
  }
}

TEST_F(Chips, ExactSetsGiveAVerdictOrTheReasonForNone) {
  for (const nvidia::Catalog& catalog : Catalogs(Engine::kExact)) {
    SCOPED_TRACE(catalog.chip());
    for (const char* set : {"basic", "roofline"}) {
      ExpectVerdictOrReason(SetOn(catalog, set), !IsIntegrated(catalog.chip()), true);
    }
  }
}

TEST_F(Chips, SampledSetsGiveAVerdictOrTheReasonForNone) {
  for (const nvidia::Catalog& catalog : Catalogs(Engine::kSampled)) {
    const std::string& chip = catalog.chip();
    SCOPED_TRACE(chip);
    const auto [metrics, left_out] = nvidia::DefaultSampledMetrics(catalog, true);
    EXPECT_EQ(nvidia::MetricPlan(catalog, metrics).passes(), 1);
    // On Turing either share alone takes two passes, unless the chip has no tensor cores.
    const bool has_dram = !chip.starts_with("TU") && !IsIntegrated(chip);
    const bool has_tensor = !chip.starts_with("TU10");
    ExpectVerdictOrReason(metrics, has_dram, has_tensor);
    EXPECT_EQ(std::ranges::count(left_out, "tensor pipe use"), !has_tensor);
    for (const Meaning meaning :
         {Meaning::kDramReadRate, Meaning::kDramWriteRate, Meaning::kPcieRate}) {
      EXPECT_EQ(Holds(metrics, meaning), !IsIntegrated(chip));
    }
  }
}

TEST_F(Chips, TheRooflineCountsEveryFloatingPointOperationThatTheChipCan) {
  const std::regex operation(
      "sm__ops_path_tensor_src_((fp|bf|tf)[0-9]+_?)+(dst_fp[0-9]+)?|"
      "sm__sass_thread_inst_executed_op_[hfd](add|mul|fma)2?_pred_on");
  for (const nvidia::Catalog& catalog : Catalogs(Engine::kExact)) {
    const Names set = SetOn(catalog, "roofline");
    for (const std::string& base : catalog.BaseNames()) {
      if (!base.starts_with("sm__") || !std::regex_match(base, operation)) continue;
      EXPECT_THAT(set, testing::Contains(base + ".sum")) << catalog.chip();
    }
  }
}

TEST_F(MockGpus, WhatOnePassHasNoRoomForIsNamed) {
  const Traced run({"true"}, {"--counters"}, Machine({"MOCK_CHIP=TU104"}));
  EXPECT_THAT(run.trace.Diagnostics(),
              testing::Contains(testing::ResultOf(
                  [](const store::DiagnosticRow& row) { return std::string(row.message.view); },
                  testing::ContainsRegex("sampled without .*tensor pipe use.*TU104"))));
}

}  // namespace
}  // namespace wg::test
