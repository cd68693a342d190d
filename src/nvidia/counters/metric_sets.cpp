#include "nvidia/counters/metric_sets.h"

#include <algorithm>

#include "nvidia/counters/metric_names.h"

namespace wg::nvidia {
namespace {

using List = std::vector<std::string>;

std::string Busy(const std::string& base) { return base + ".avg.pct_of_peak_sustained_elapsed"; }
std::string Peak(const std::string& base) {
  return base + ".sum.peak_sustained_elapsed.per_second";
}

List operator+(List left, const List& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

List Dram() {
  return {"dram__bytes_read.sum", "dram__bytes_write.sum", "dram__bytes_op_read.sum",
          "dram__bytes_op_write.sum", "dram__bytes.sum.pct_of_peak_sustained_elapsed"};
}

// What a verdict needs.
List Limits() {
  return List{"gpu__time_duration.sum"} + Dram() +
         List{Busy("lts__t_sectors"),
              Busy("l1tex__data_pipe_lsu_wavefronts"),
              Busy("sm__inst_executed"),
              Busy("sm__pipe_tensor_cycles_active"),
              Busy("sm__pipe_fp64_cycles_active"),
              "sm__warps_active.avg.pct_of_peak_sustained_active"};
}

List Arithmetic() {
  List list;
  for (const char* precision : {"h", "f", "d"}) {
    const std::string stem = fmt::format("sm__sass_thread_inst_executed_op_{}", precision);
    list = list + List{stem + "add_pred_on.sum", stem + "mul_pred_on.sum", stem + "fma_pred_on.sum",
                       Peak(stem + "fma_pred_on")};
  }
  for (const char* type : {"fp16", "fp16_dst_fp16", "fp16_dst_fp32", "bf16_dst_fp32",
                           "tf32_dst_fp32", "fp8", "fp4_fp6_fp8_dst_fp32", "fp64"}) {
    list.push_back(fmt::format("sm__ops_path_tensor_src_{}.sum", type));
  }
  return list;
}

List Stalls() {
  List list;
  for (const char* reason : {"long_scoreboard", "short_scoreboard", "barrier", "wait",
                             "math_pipe_throttle", "lg_throttle", "mio_throttle"}) {
    list.push_back(
        fmt::format("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", reason));
  }
  return list;
}

}  // namespace

std::span<const MetricSet> MetricSets() {
  static const std::vector<MetricSet> kSets = {
      {"basic", Limits() + List{"sm__ctas_launched.sum", "smsp__inst_executed.sum",
                                "lts__t_sector_hit_rate.pct"}},
      {"memory", List{"gpu__time_duration.sum"} + Dram() +
                     List{"dram__bytes.sum.per_second", "lts__t_bytes.sum", Busy("lts__t_sectors"),
                          "lts__t_sector_hit_rate.pct", "l1tex__t_sector_hit_rate.pct",
                          "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
                          "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
                          "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
                          "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
                          "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"}},
      {"compute",
       {"gpu__time_duration.sum", "smsp__inst_executed.sum", Busy("sm__inst_executed"),
        "smsp__thread_inst_executed_per_inst_executed.ratio", Busy("sm__pipe_alu_cycles_active"),
        Busy("sm__pipe_fma_cycles_active"), Busy("sm__pipe_fp64_cycles_active"),
        Busy("sm__pipe_tensor_cycles_active"), Busy("sm__throughput")}},
      {"occupancy",
       List{"gpu__time_duration.sum", "sm__ctas_launched.sum", "sm__warps_launched.sum",
            Busy("sm__cycles_active"), "sm__warps_active.avg.pct_of_peak_sustained_active",
            "smsp__warps_eligible.avg.per_cycle_active"} +
           Stalls()},
      {"roofline", Limits() + Arithmetic()},
  };
  return kSets;
}

const MetricSet& FindMetricSet(std::string_view name) {
  std::string known;
  for (const MetricSet& set : MetricSets()) {
    if (set.name == name) return set;
    known.append(known.empty() ? "" : ", ").append(set.name);
  }
  throw UsageError("there is no set '{}'.\n  There are {}.", name, known);
}

// The L2 hit rate that some chips offer for sampling is left out: on a GH100 it gave 25% for a
// kernel with 50%, and under 0 for another.
std::vector<std::string> DefaultSampledMetrics(const Catalog& catalog, bool with_nvlink) {
  List wanted = Available(
      catalog, List{Busy("sm__cycles_active")} + Dram() +
                   List{Busy("sm__inst_executed_realtime"), Busy("sm__warps_active_realtime"),
                        Busy("sm__pipe_tensor_cycles_active_realtime"), "lts__t_bytes.sum",
                        Busy("lts__t_sectors"), "pcie__read_bytes.sum", "pcie__write_bytes.sum"} +
                   (with_nvlink ? List{"nvlrx__bytes.sum", "nvltx__bytes.sum"} : List{}));
  if (MetricPlan(catalog, wanted).passes() == 1) return wanted;
  List fitting;
  for (const std::string& name : wanted) {
    if (MetricPlan(catalog, fitting + List{name}).passes() == 1) fitting.push_back(name);
  }
  return fitting;
}

std::string DropLeastNeededUnit(std::vector<std::string>& metrics) {
  for (const char* unit : {"nvl", "pcie__", "lts__"}) {
    std::string dropped;
    std::erase_if(metrics, [&](const std::string& name) {
      if (name.find(unit) == std::string::npos) return false;
      dropped += (dropped.empty() ? "" : " and ") + name;
      return true;
    });
    if (!dropped.empty()) return dropped;
  }
  throw CounterError("the GPU finishes no sample. `warpglass counters` may still work.");
}

}  // namespace wg::nvidia
