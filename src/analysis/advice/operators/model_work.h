// The steady GPU work of a model by site, for the advice about operators. Such advice says what the
// work of some sites would take after a change, and a replay tells what a step would gain by that.
// Each piece is one file in this folder and one line in the list below.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/advice/advice.h"
#include "model/operators/peaks.h"
#include "model/operators/task_sites.h"

namespace wg::analysis::explain {

// The launches of one kernel from one site.
struct SiteWork {
  std::string_view type() const { return op.type_in_use(); }
  // What this work would take at that rate, or if each call moved that much at the rate that
  // libraries reach. An operator's time is shared among its kernels as it is now.
  double ComputingNs(double flops_per_ns) const { return calls * op.cost.flops / flops_per_ns; }
  double MovingNs(double bytes_of_call) const;

  const Site& site;
  const Operator& op;
  const Peaks& peaks;
  std::string_view kernel;
  std::string_view range;
  double total_ns = 0;
  double launches = 0;
  double calls = 0;  // Of the operator, times this kernel's share of its time.
  // The longest launch.
  const Process* process = nullptr;
  const Task* task = nullptr;
};

// The time that each would take after a change, by index.
using NewTimes = std::map<size_t, double>;

class ModelWork {
 public:
  explicit ModelWork(const AdviceContext& advice_context);

  // Whether the host goes on making each launch, or those in a row become one. In a compiled
  // program, the calls and the uploads of constants between them go too.
  enum class Launches : uint8_t { kStay, kMerge, kCompile };

  // Adds advice with the place, count and saving of the change, unless that is too small. The
  // evidence gets a sentence on the modules, with their lines if those lie in a library.
  void Propose(Advice advice, NewTimes times, std::vector<Advice>& all,
               Launches launches_after = Launches::kStay) const;

  double TimeOf(const NewTimes& times) const;  // Now.
  // "31% of the GPU's time"
  std::string ShareOf(const NewTimes& times) const;
  // The one that would gain most.
  const SiteWork& Main(const NewTimes& times) const;

  const AdviceContext& context;
  const Sites& sites;
  std::vector<SiteWork> work;
  double total_ns = 0;
  // By process and called task: its index in `work`, or kNone if it is no steady kernel.
  std::vector<std::vector<uint32_t>> indexes;
  std::vector<bool> claimed;  // By a more particular piece of advice, which comes earlier.

 private:
  std::string Modules(const NewTimes& times) const;

  std::map<int64_t, Peaks> peaks_;
};

// Shares of the data sheet's peaks that well-tuned kernels reach, as `report --view operators`
// shows them for large inputs on an H100. docs/explain.md lists them.
inline constexpr double kProductEfficiency = 0.77, kMemoryEfficiency = 0.88;
// No kernel takes much less.
inline constexpr double kLeastKernelNs = 2500;

using OperatorAdviser = void (*)(ModelWork&, std::vector<Advice>&);

void AdviseOnOptimizer(ModelWork& model, std::vector<Advice>& all);
void AdviseOnAttention(ModelWork& model, std::vector<Advice>& all);
void AdviseOnPrecision(ModelWork& model, std::vector<Advice>& all);
void AdviseOnAlignment(ModelWork& model, std::vector<Advice>& all);
void AdviseOnLayout(ModelWork& model, std::vector<Advice>& all);
void AdviseOnFusion(ModelWork& model, std::vector<Advice>& all);
void AdviseOnEagerJax(ModelWork& model, std::vector<Advice>& all);

inline constexpr std::array<OperatorAdviser, 7> kOperatorAdvisers = {
    AdviseOnOptimizer, AdviseOnAttention, AdviseOnPrecision, AdviseOnAlignment,
    AdviseOnLayout,    AdviseOnFusion,    AdviseOnEagerJax};

}  // namespace wg::analysis::explain
