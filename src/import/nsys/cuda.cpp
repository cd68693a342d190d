#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "import/nsys/report.h"
#include "symbols/demangle.h"

namespace wg::import::nsys {
namespace {

using namespace store;  // NOLINT: this file is little but rows.

constexpr int64_t kPeerCopy = 10;

// These go by the export's ENUM_ tables, which older versions lack.
template <size_t kSize>
std::string_view Named(const std::array<std::string_view, kSize>& names, int64_t value) {
  return value >= 0 && value < std::ssize(names) ? names[value] : "";
}
constexpr std::array<std::string_view, 14> kDirections{"",     "HtoD", "DtoH", "HtoD", "DtoH",
                                                       "DtoD", "DtoD", "DtoD", "DtoD", "HtoH",
                                                       "PtoP", "HtoD", "DtoH", "DtoD"};
constexpr std::array<std::string_view, 7> kMemories{"pageable", "pinned", "device", "array",
                                                    "managed",  "device", "managed"};
constexpr std::array<std::string_view, 5> kSyncKinds{"", "event", "wait", "stream", "device"};

int64_t IdOrNull(int64_t id) { return id == 0xFFFFFFFF ? kNull : id; }
int64_t PositiveOrNull(int64_t value) { return value > 0 ? value : kNull; }

template <class Row>
Row Work(Report& report, Record& row) {
  const int64_t process = report.Process(row.Int("globalPid"));
  // A node's id has its graph's in the upper half.
  const int64_t graph = std::max(row.Int("graphId"), row.Int("graphNodeId") >> 32);
  return {.start_ns = row.Int("start"),
          .end_ns = row.Int("end"),
          .device = report.Device(process, row.Int("deviceId")),
          .stream = row.Int("streamId"),
          .process = process,
          .correlation = row.Int("correlationId"),
          .graph = PositiveOrNull(graph),
          .origin = report.graph_nodes.OriginOf(process, row.Int("graphNodeId"))};
}

void ReadCalls(Report& report, const std::string& table) {
  constexpr int64_t kRuntimeClass = 0;
  report.database.Scan(table, [&](Record& row) {
    const std::string_view name = symbols::PlainApiName(report.String(row.Int("nameId")));
    const int64_t thread = row.Int("globalTid");
    const bool runtime = name.starts_with("cuda") || row.Int("eventClass") == kRuntimeClass;
    report.assembler.AddCall({.name = name,
                              .start_ns = row.Int("start"),
                              .end_ns = row.Int("end"),
                              .api = runtime ? "runtime" : "driver",
                              .process = report.Process(thread),
                              .thread = Low24(thread),
                              .correlation = row.Int("correlationId"),
                              .result = row.Int("returnValue")});
  });
}

void ReadKernels(Report& report) {
  report.database.Scan("CUPTI_ACTIVITY_KIND_KERNEL", [&](Record& row) {
    auto kernel = Work<KernelRow>(report, row);
    for (const char* column : {"demangledName", "mangledName", "shortName"}) {
      if (kernel.name.empty()) kernel.name = report.String(row.Int(column));
    }
    kernel.name = report.assembler.Demangled(kernel.name.view);
    kernel.graph_node = PositiveOrNull(row.Int("graphNodeId"));
    kernel.grid_x = row.Int("gridX");
    kernel.grid_y = row.Int("gridY");
    kernel.grid_z = row.Int("gridZ");
    kernel.block_x = row.Int("blockX");
    kernel.block_y = row.Int("blockY");
    kernel.block_z = row.Int("blockZ");
    kernel.cluster_x = PositiveOrNull(row.Int("clusterX"));
    kernel.cluster_y = PositiveOrNull(row.Int("clusterY"));
    kernel.cluster_z = PositiveOrNull(row.Int("clusterZ"));
    kernel.registers = row.Int("registersPerThread");
    kernel.static_shared_bytes = row.Int("staticSharedMemory");
    kernel.dynamic_shared_bytes = row.Int("dynamicSharedMemory");
    kernel.local_bytes = row.Int("localMemoryPerThread");
    report.assembler.Add(kernel);
  });
}

void ReadOtherWork(Report& report) {
  std::string name;
  report.database.Scan("CUPTI_ACTIVITY_KIND_MEMCPY", [&](Record& row) {
    auto copy = Work<CopyRow>(report, row);
    const int64_t kind = row.Int("copyKind");
    copy.direction = Named(kDirections, kind);
    name = kind > kPeerCopy ? "Unified Memcpy" : "Memcpy";
    if (!copy.direction.empty()) (name += ' ') += copy.direction.view;
    copy.name = name;
    copy.bytes = row.Int("bytes");
    copy.source_memory = Named(kMemories, row.Int("srcKind"));
    copy.destination_memory = Named(kMemories, row.Int("dstKind"));
    if (kind == kPeerCopy && row.Int("srcDeviceId") != kNull && row.Int("dstDeviceId") != kNull) {
      copy.source_device = report.Device(copy.process, row.Int("srcDeviceId"));
      copy.destination_device = report.Device(copy.process, row.Int("dstDeviceId"));
    }
    report.assembler.Add(copy);
  });
  report.database.Scan("CUPTI_ACTIVITY_KIND_MEMSET", [&](Record& row) {
    auto memset = Work<MemsetRow>(report, row);
    memset.name = "Memset";
    memset.bytes = row.Int("bytes");
    memset.memory = Named(kMemories, row.Int("memKind"));
    report.assembler.Add(memset);
  });
  report.database.Scan("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", [&](Record& row) {
    auto graph = Work<GraphRow>(report, row);
    name = graph.graph == kNull ? "Graph" : fmt::format("Graph {}", graph.graph);
    graph.name = name;
    report.assembler.Add(graph);
  });
}

SyncRow Sync(Report& report, Record& row, std::string_view kind) {
  const int64_t process = report.Process(row.Int("globalPid"));
  return {.kind = kind,
          .start_ns = row.Int("start"),
          .end_ns = row.Int("end"),
          .device = report.Device(process, row.Int("deviceId")),
          .stream = IdOrNull(row.Int("streamId")),
          .event = IdOrNull(row.Int("eventId")),
          .process = process,
          .correlation = row.Int("correlationId")};
}

// A wait is for its event's latest record, and correlation ids rise within a process.
void ReadSyncs(Report& report) {
  std::vector<std::tuple<int64_t, int64_t, int64_t>> records;
  report.database.Scan("CUPTI_ACTIVITY_KIND_CUDA_EVENT", [&](Record& row) {
    const SyncRow record = Sync(report, row, "record");
    records.emplace_back(record.process, record.event, record.correlation);
    report.assembler.Add(record);
  });
  std::ranges::sort(records);
  report.database.Scan("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", [&](Record& row) {
    SyncRow sync = Sync(report, row, Named(kSyncKinds, row.Int("syncType")));
    if (sync.kind.empty()) return report.assembler.notes().LeftOut("syncs of an unknown kind");
    const auto after =
        std::ranges::lower_bound(records, std::tuple(sync.process, sync.event, sync.correlation));
    if (after != records.begin() && (sync.kind == "event" || sync.kind == "wait")) {
      const auto [process, event, correlation] = after[-1];
      if (process == sync.process && event == sync.event) sync.record_correlation = correlation;
    }
    report.assembler.Add(sync);
  });
}

void ReadMemory(Report& report) {
  report.database.Scan("CUDA_GPU_MEMORY_USAGE_EVENTS", [&](Record& row) {
    const int64_t process = report.Process(row.Int("globalPid"));
    report.assembler.Add(
        AllocationRow{.operation = row.Int("memoryOperationType") == 1 ? "free" : "allocate",
                      .time_ns = row.Int("start"),
                      .bytes = row.Int("bytes"),
                      .address = row.Int("address"),
                      .memory = Named(kMemories, row.Int("memKind")),
                      .device = report.Device(process, row.Int("deviceId")),
                      .process = process,
                      .correlation = row.Int("correlationId")});
  });
  for (const bool on_gpu : {true, false}) {
    const char* table = on_gpu ? "CUDA_UM_GPU_PAGE_FAULT_EVENTS" : "CUDA_UM_CPU_PAGE_FAULT_EVENTS";
    report.database.Scan(table, [&](Record& row) {
      const int64_t process = report.Process(row.Int("globalPid"));
      report.assembler.Add(
          MigrationRow{.kind = on_gpu ? "gpu_fault" : "cpu_fault",
                       .start_ns = row.Int("start"),
                       .end_ns = row.Int(on_gpu ? "end" : "start"),
                       .faults = on_gpu ? row.Int("numberOfPageFaults") : 1,
                       .address = row.Int("address"),
                       .device = on_gpu ? report.Device(process, row.Int("deviceId")) : kNull,
                       .process = process});
    });
  }
}

}  // namespace

void ReadCuda(Report& report) {
  const auto names_process = [&](const std::string& table, std::string_view column) {
    return !report.database.Has(table) || report.database.Has(table, column);
  };
  if (names_process("CUPTI_ACTIVITY_KIND_KERNEL", "globalPid") &&
      names_process("CUPTI_ACTIVITY_KIND_RUNTIME", "globalTid")) {
    report.assembler.JoinWithinProcesses();
  }
  ReadKernels(report);
  ReadOtherWork(report);
  ReadCalls(report, "CUPTI_ACTIVITY_KIND_RUNTIME");
  ReadCalls(report, "CUPTI_ACTIVITY_KIND_DRIVER");
  ReadSyncs(report);
  ReadMemory(report);
}

}  // namespace wg::import::nsys
