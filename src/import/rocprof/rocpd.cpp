// rocprofv3's rocpd database. Each process has its own set of tables, whose names end in its UUID.
// Version 3 of the schema has times and threads in each record, and version 4 in tables of their
// own.
#include <string>

#include "base/rank.h"
#include "import/database.h"
#include "import/importers.h"
#include "import/json/values.h"
#include "import/rocprof/json_values.h"
#include "import/words.h"

namespace wg::import {
namespace rocprof {
namespace {

constexpr std::string_view kProcessTable = "rocpd_info_process";

int64_t EitherOf(Record& row, const char* column, const char* other) {
  const int64_t value = row.Int(column);
  return value != kNull ? value : row.Int(other);
}

class RocpdTables {
 public:
  RocpdTables(Database& database, std::string suffix, Assembler& assembler, int64_t& keys)
      : database_(database), suffix_(std::move(suffix)), assembler_(assembler), keys_(keys) {}

  void Read() {
    ReadDefinitions();
    ScanRecords("region", [&](Record& row, Records& records, const Span& span) {
      records.AddRegion(CategoryOf(row), NameOf(row, row.Int("name_id")), span);
    });
    ScanRecords("sample", [&](Record& row, Records& records, Span span) {
      if (!CategoryOf(row).starts_with("MARKER_")) return assembler_.notes().LeftOut("samples");
      span.start_ns = span.end_ns = EitherOf(row, "timestamp", "timestamp.value");
      records.AddRegion(CategoryOf(row), NameOf(row, EitherOf(row, "name_id", "track.name_id")),
                        span);
    });
    ScanRecords("kernel_dispatch", [&](Record& row, Records& records, const Span& span) {
      records.Add(
          Dispatch{.span = span,
                   .kernel = row.Int("kernel_id"),
                   .symbol = symbols_[row.Int("kernel_id")],
                   .agent = AgentFor(records, EitherOf(row, "agent_id", "track.agent_id")),
                   .queue = EitherOf(row, "queue_id", "track.queue_id"),
                   .stream = EitherOf(row, "stream_id", "track.stream_id"),
                   .grid = {row.Int("grid_size_x"), row.Int("grid_size_y"), row.Int("grid_size_z")},
                   .workgroup = {row.Int("workgroup_size_x"), row.Int("workgroup_size_y"),
                                 row.Int("workgroup_size_z")},
                   .lds_bytes = row.Int("group_segment_size"),
                   .scratch_bytes = row.Int("private_segment_size")});
    });
    ScanRecords("memory_copy", [&](Record& row, Records& records, const Span& span) {
      records.Add(Copy{span, strings_[row.Int("name_id")],
                       AgentFor(records, row.Int("src_agent_id")),
                       AgentFor(records, row.Int("dst_agent_id")),
                       EitherOf(row, "stream_id", "track.stream_id"), row.Int("size")});
    });
    ScanRecords("memory_allocate", [&](Record& row, Records& records, const Span& span) {
      if (row.Text("level") == "SCRATCH")
        return assembler_.notes().LeftOut("scratch memory records");
      records.Add(Allocation{span, row.Text("type") == "FREE",
                             AgentFor(records, EitherOf(row, "agent_id", "track.agent_id")),
                             row.Int("address"), row.Int("size")});
    });
    Scan("pmc_event", [&](Record&) {
      assembler_.notes().LeftOut("counters' values");
      assembler_.notes().Unread("only counters; run rocprofv3 with --kernel-trace too");
    });
    for (auto& [id, records] : processes_) records.Finish();
  }

 private:
  std::string Table(std::string_view name) const {
    return fmt::format("rocpd_{}{}", name, suffix_);
  }
  void Scan(std::string_view table, const std::function<void(Record&)>& visit) {
    database_.Scan(Table(table), visit);
  }
  std::string_view Keep(Record& row, const char* column) {
    return assembler_.Keep(row.Text(column));
  }

  void ReadDefinitions() {
    Scan("string", [&](Record& row) { strings_[row.Int("id")] = Keep(row, "string"); });
    Scan("info_category", [&](Record& row) { categories_[row.Int("id")] = Keep(row, "name"); });
    std::map<int64_t, std::string_view> hosts;
    Scan("info_node", [&](Record& row) { hosts[row.Int("id")] = Keep(row, "hostname"); });
    Scan("info_process", [&](Record& row) {
      store::ProcessRow& process = ProcessOf(row.Int("id")).process();
      process.pid = row.Int("pid");
      process.parent_pid = row.Int("ppid");
      process.host = hosts[row.Int("nid")];
      process.command = Keep(row, "command");
      process.rank = RankIn(row.Text("environment"));
      store::RunRow& run = assembler_.roster().run;
      if (run.host.empty())
        std::tie(run.host, run.command) = std::tie(process.host, process.command);
    });
    Scan("info_thread", [&](Record& row) { threads_[row.Int("id")] = row.Int("tid"); });
    Scan("info_agent", [&](Record& row) {
      Agent& agent = agents_[row.Int("id")] = AgentOf(row.Text("extdata"), assembler_);
      agent.is_gpu = row.Text("type") != "CPU";
      agent.number = row.Int("type_index");
      if (agent.name.empty()) agent.name = Keep(row, "product_name");
    });
    Scan("info_kernel_symbol", [&](Record& row) {
      const std::string_view symbol = Keep(row, "kernel_name");
      symbols_[row.Int("id")] = {symbol.empty() ? Keep(row, "display_name") : symbol,
                                 row.Int("arch_vgpr_count"), row.Int("accum_vgpr_count")};
    });
  }

  static int64_t RankIn(std::string_view environment) {
    for (const char* variable : kRankVariables) {
      const int64_t rank = json::IntOf(MemberOf(environment, variable));
      if (rank >= 0) return rank;
    }
    return kNull;
  }

  void ScanRecords(std::string_view table,
                   const std::function<void(Record&, Records&, const Span&)>& visit) {
    const std::vector<Reference> references{{"event", "event_id", Table("event")},
                                            {"track", "track_id", Table("track")},
                                            {"start", "start_id", Table("timestamp")},
                                            {"end", "end_id", Table("timestamp")},
                                            {"timestamp", "timestamp_id", Table("timestamp")}};
    const auto take = [&](Record& row) {
      const auto thread = threads_.find(EitherOf(row, "tid", "track.tid"));
      // The column `correlation_id` is the user's own.
      visit(row, ProcessOf(EitherOf(row, "pid", "track.pid")),
            {EitherOf(row, "start", "start.value"), EitherOf(row, "end", "end.value"),
             thread == threads_.end() ? kNull : thread->second, row.Int("event.stack_id")});
    };
    database_.Scan(Table(table), take, references);
  }

  Records& ProcessOf(int64_t id) {
    if (!processes_.contains(id)) processes_.try_emplace(id, assembler_, keys_++);
    return processes_.at(id);
  }

  int64_t AgentFor(Records& records, int64_t id) {
    if (const auto agent = agents_.find(id); agent != agents_.end()) records.agents.insert(*agent);
    return id;
  }

  std::string_view CategoryOf(Record& row) {
    return (categories_.empty() ? strings_ : categories_)[row.Int("event.category_id")];
  }

  // A ROCTX range is named after the function, and has its text in the event.
  std::string_view NameOf(Record& row, int64_t name) {
    const std::string_view message = MemberOf(row.Text("event.extdata"), "message");
    return message.empty() ? strings_[name] : json::TextOf(message, storage_);
  }

  Database& database_;
  std::string suffix_;
  Assembler& assembler_;
  int64_t& keys_;  // How many processes the whole file has had.
  std::map<int64_t, std::string_view> strings_, categories_;
  std::map<int64_t, int64_t> threads_;
  std::map<int64_t, Agent> agents_;
  std::map<int64_t, KernelSymbol> symbols_;
  std::map<int64_t, Records> processes_;
  std::string storage_;
};

}  // namespace
}  // namespace rocprof

bool ReadRocpd(Database& database, Assembler& assembler) {
  int64_t processes = 0;
  bool found = false;
  for (const std::string& table : database.tables()) {
    if (!table.starts_with(rocprof::kProcessTable)) continue;
    found = true;
    assembler.JoinWithinProcesses();
    assembler.stray_commands().seen = true;  // It has each process's whole environment.
    rocprof::RocpdTables(database, table.substr(rocprof::kProcessTable.size()), assembler,
                         processes)
        .Read();
  }
  return found;
}

}  // namespace wg::import
