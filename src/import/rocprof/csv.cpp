#include "import/rocprof/csv.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "import/importers.h"
#include "import/refusals.h"
#include "import/rocprof/csv_table.h"
#include "import/rocprof/records.h"
#include "import/words.h"

namespace wg::import {
namespace rocprof {
namespace {

constexpr std::string_view kTimeHeading = "start_timestamp", kAgentHeading = "logical_node_id";

// The first line that has `heading`, made plain.
std::string HeaderWith(std::string_view heading, std::string_view start) {
  std::string text = PlainHeading(start);
  std::ranges::replace(text, '\r', '\n');
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = TakeUntil(rest, '\n');
    if (Contains(line, heading) && !Contains(line, "{")) return std::string(line);
  }
  return "";
}

class CsvSet {
 public:
  explicit CsvSet(Assembler& assembler) : assembler_(assembler) { assembler.JoinWithinProcesses(); }

  void ReadAgents(Input& input) {
    CsvTable table(input, std::string(kAgentHeading), assembler_.notes());
    std::map<std::string_view, int64_t> gpus;  // By the process's GUID.
    while (table.NextRow()) {
      const bool is_gpu = table.Text("agent_type") == "GPU";
      const Agent agent{.is_gpu = is_gpu,
                        .number = is_gpu ? gpus[assembler_.Keep(table.Text("guid"))]++ : kNull,
                        .name = assembler_.Keep(table.Text("product_name")),
                        .uuid = assembler_.Keep(fmt::format("KFD-{}", table.Text("gpu_id"))),
                        .compute_units = table.Int("cu_count"),
                        .wave_size = table.Int("wave_front_size"),
                        .waves_per_unit = table.Int("max_waves_per_cu"),
                        .lds_kib = table.Int("lds_size_in_kb"),
                        .clock_mhz = table.Int("max_engine_clk_fcompute")};
      auto& agents = ProcessOf(table).agents;
      agents[table.Int(kAgentHeading)] = agent;
      if (is_gpu) agents[kFirstByType + agent.number] = agent;
    }
  }

  void ReadRecords(Input& input) {
    CsvTable table(input, std::string(kTimeHeading), assembler_.notes());
    while (table.NextRow()) {
      // As a row of totals does.
      if (table.Text(table.Has("kind") ? "kind" : "domain").find('_') == std::string_view::npos &&
          (table.Has("kind") || table.Has("domain"))) {
        table.Reject();
        continue;
      }
      ReadRecord(table, {table.Int(kTimeHeading), table.Int("end_timestamp"),
                         table.Int("thread_id"), table.Int("correlation_id")});
    }
  }

  // By default the files are HOST/PID_kernel_trace.csv and so on.
  void Finish(const std::filesystem::path& set) {
    const std::string stem = set.filename();
    const bool is_default =
        stem.find_first_not_of("0123456789") == stem.size() - 1 && stem.size() > 1;
    if (is_default) {
      const auto folder = std::filesystem::absolute(set).lexically_normal().parent_path();
      assembler_.roster().run.host = assembler_.Keep(folder.filename().native());
    }
    for (auto& [guid, records] : processes_) {
      store::ProcessRow& process = records.process();
      process.host = assembler_.roster().run.host;
      if (is_default && process.pid == kNull) process.pid = NumberIn(stem);
      records.Finish();
    }
  }

 private:
  // With --agent-index type-relative, the ids are "GPU 0" and "CPU 0", and else "Agent 2" or "2".
  static constexpr int64_t kFirstByType = int64_t{1} << 20;

  static int64_t AgentIn(std::string_view text, Records& records) {
    const int64_t number = NumberIn(text);
    if (StartsWithWord(text, "cpu") || number >= kFirstByType) return kNull;
    if (!StartsWithWord(text, "gpu") || number == kNull) return number;
    records.agents[kFirstByType + number].number = number;
    return kFirstByType + number;
  }

  // `rocpd convert` writes several processes into one file.
  Records& ProcessOf(const CsvTable& table) {
    const std::string_view guid = assembler_.Keep(table.Text("guid"));
    return processes_.try_emplace(guid, assembler_, std::ssize(processes_)).first->second;
  }

  void ReadRecord(const CsvTable& table, const Span& span) {
    Records& records = ProcessOf(table);
    const auto agent = [&](const char* column) { return AgentIn(table.Text(column), records); };
    const auto either = [&](const char* column, const char* older) {
      return table.Int(table.Has(column) ? column : older);
    };
    const auto sizes = [&](const std::string& stem) {
      return std::array{table.Int(stem + 'x'), table.Int(stem + 'y'), table.Int(stem + 'z')};
    };
    if (table.Has("kernel_name")) {
      records.Add(Dispatch{.span = span,
                           .kernel = table.Int("kernel_id"),
                           .symbol = {assembler_.Keep(table.Text("kernel_name")),
                                      table.Int("vgpr_count"), table.Int("accum_vgpr_count")},
                           .agent = agent("agent_id"),
                           .queue = table.Int("queue_id"),
                           .stream = table.Int("stream_id"),
                           .grid = sizes("grid_size_"),
                           .workgroup = sizes("workgroup_size_"),
                           .lds_bytes = either("lds_block_size", "group_segment_size"),
                           .scratch_bytes = either("scratch_size", "private_segment_size")});
    } else if (table.Has("direction")) {
      records.Add(Copy{span, assembler_.Keep(table.Text("direction")), agent("source_agent_id"),
                       agent("destination_agent_id"), table.Int("stream_id"),
                       either("bytes", "size")});
    } else if (table.Has("function")) {
      records.process().pid = table.Int("process_id");
      records.AddRegion(table.Text("domain"), table.Text("function"), span);
    } else if (table.Has("address")) {
      records.Add(Allocation{span, Contains(table.Text("operation"), "FREE"), agent("agent_id"),
                             AddressIn(table.Text("address")), table.Int("allocation_size")});
    } else if (table.Text("kind") == "KERNEL_DISPATCH" || table.Text("kind") == "MEMORY_COPY" ||
               table.Has("domain")) {
      throw Error("{} lacks the column that names its records: Kernel_Name, Direction or Function.",
                  table.name());
    } else {
      assembler_.notes().LeftOut(fmt::format("records of the kind {}", table.Text("kind")));
    }
  }

  Assembler& assembler_;
  std::map<std::string_view, Records> processes_;  // By GUID.
};

}  // namespace

std::optional<std::string> CsvSetOf(const std::string& path) {
  std::string_view name = path;
  if (name.ends_with(".gz")) name.remove_suffix(3);
  if (!name.ends_with(".csv")) return std::nullopt;
  name.remove_suffix(4);
  for (const std::string_view kind :
       {"agent_info", "kernel_trace", "memory_copy_trace", "memory_allocation_trace",
        "scratch_memory_trace", "hip_api_trace", "hsa_api_trace", "marker_api_trace",
        "rccl_api_trace", "rocdecode_api_trace", "rocjpeg_api_trace", "regions_trace"}) {
    if (name.ends_with(kind)) return std::string(name.substr(0, name.size() - kind.size()));
  }
  return std::nullopt;
}

std::vector<std::string> ImportCsvSet(const std::string& set, std::vector<std::string> paths,
                                      const Progress& progress, Assembler& assembler) {
  CsvSet files(assembler);
  std::vector<std::string> others;
  bool has_records = false;
  // It has no events, so lists of traces leave it out. Without it, GPUs have other numbers.
  const std::string agents = set + "agent_info.csv";
  std::error_code absent;
  if (std::ranges::count(paths, agents) == 0 && std::filesystem::is_regular_file(agents, absent))
    paths.push_back(agents);
  for (const std::string& path : paths) {
    Input input(os::File::OpenForReading(path), progress);
    if (IsRocprofCsv(input.start())) {
      has_records = true;
      files.ReadRecords(input);
    } else if (!HeaderWith(kAgentHeading, input.start()).empty()) {
      files.ReadAgents(input);
    } else {
      others.push_back(WhyNotATrace(input));
    }
  }
  if (!has_records)
    throw NotATrace("{}", WhyNotATrace(Input(os::File::OpenForReading(paths[0]), {})));
  files.Finish(set);
  return others;
}

}  // namespace rocprof

bool IsRocprofCsv(std::string_view start) {
  const std::string header = rocprof::HeaderWith(rocprof::kTimeHeading, start);
  return Contains(header, "end_timestamp") && Contains(header, "correlation_id") &&
         !Contains(header, "counter_name");
}

void ImportRocprofCsv(Input& input, Assembler& assembler) {
  assembler.roster().run.source = "rocprofv3";
  rocprof::CsvSet files(assembler);
  files.ReadRecords(input);
  files.Finish({});
}

}  // namespace wg::import
