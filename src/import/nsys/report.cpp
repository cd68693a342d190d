#include "import/nsys/report.h"

#include <algorithm>
#include <array>

#include "import/importers.h"

namespace wg::import {
namespace nsys {
namespace {

using store::kNull;

int64_t Scaled(int64_t value, int64_t times, int64_t over) {
  return value <= 0 || value > int64_t{1} << 50 ? kNull : value * times / over;
}

// The others describe the machine or the export.
bool HoldsEvents(std::string_view table) {
  constexpr std::array<std::string_view, 8> kDescriptive{
      "ENUM_",   "TARGET_INFO_",  "META_DATA_", "EXPORT_META_",
      "sqlite_", "NVTX_PAYLOAD_", "ANALYSIS_",  "ProcessStreams"};
  return std::ranges::none_of(kDescriptive, [&](auto prefix) { return table.starts_with(prefix); });
}

}  // namespace

Report::Report(Database& from, Assembler& to) : database(from), assembler(to) {
  database.Scan("StringIds", [&](Record& row) {
    const std::string_view text = row.Text("value");
    if (!text.empty()) strings_[row.Int("id")] = assembler.Keep(text);
  });
  ReadRun();
  ReadProcesses();
  ReadGpus();
}

void Report::ReadRun() {
  Roster& roster = assembler.roster();
  roster.run.source = "Nsight Systems";
  roster.device_api = "cuda";
  for (const char* table : {"META_DATA_EXPORT", "EXPORT_META_DATA"}) {
    database.Scan(table, [&](Record& row) {
      if (row.Text("name") != "EXPORT_PRODUCT_VERSION") return;
      roster.run.source = assembler.Keep(fmt::format("Nsight Systems {}", row.Text("value")));
    });
  }
  database.Scan("TARGET_INFO_SYSTEM_ENV", [&](Record& row) {
    if (row.Text("name") == "Hostname") roster.run.host = assembler.Keep(row.Text("value"));
  });
  database.Scan("TARGET_INFO_SESSION_START_TIME",
                [&](Record& row) { roster.wall_at_zero_ns = row.Int("utcEpochNs"); });
}

void Report::ReadProcesses() {
  Roster& roster = assembler.roster();
  database.Scan("PROCESSES", [&](Record& row) {
    roster.processes[Process(row.Int("globalPid"))].name = assembler.Keep(row.Text("name"));
  });
  database.Scan("MPI_RANKS", [&](Record& row) {
    roster.processes[Process(row.Int("globalTid"))].rank = row.Int("rank");
  });
  database.Scan("ThreadNames", [&](Record& row) {
    const int64_t id = row.Int("globalTid");
    roster.thread_names[{ProcessOf(id), Low24(id)}] = String(row.Int("nameId"));
  });
}

void Report::ReadGpus() {
  database.Scan("TARGET_INFO_GPU", [&](Record& row) {
    std::string uuid(row.Text("uuid"));
    if (!uuid.empty() && !uuid.starts_with("GPU-")) uuid.insert(0, "GPU-");
    gpus_[row.Int("id")] = {.name = assembler.Keep(row.Text("name")),
                            .uuid = assembler.Keep(uuid),
                            .compute_major = row.Int("computeMajor"),
                            .compute_minor = row.Int("computeMinor"),
                            .sm_count = row.Int("smCount"),
                            .clock_khz = Scaled(row.Int("clockRate"), 1, 1000),
                            .memory_bytes = row.Int("totalMemory"),
                            .l2_bytes = row.Int("l2CacheSize"),
                            .threads_per_sm = Scaled(row.Int("maxWarpsPerSm"), 32, 1),
                            .registers_per_sm = row.Int("maxRegistersPerSm"),
                            .shared_bytes_per_sm = row.Int("maxShmemPerSm")};
  });
  database.Scan("TARGET_INFO_CUDA_DEVICE", [&](Record& row) {
    gpu_by_pid_and_ordinal_[{row.Int("pid"), row.Int("cudaId")}] = row.Int("gpuId");
  });
}

std::string_view Report::String(int64_t id) const {
  const auto found = strings_.find(id);
  return found == strings_.end() ? std::string_view() : found->second;
}

// A registered string is in StringIds.
std::string_view Report::NvtxText(Record& row) const {
  const std::string_view text = row.Text("text");
  return text.empty() ? String(row.Int("textId")) : text;
}

int64_t Report::Process(int64_t global_id) {
  const int64_t process = ProcessOf(global_id);
  assembler.roster().processes[process].pid = Low24(process);
  return process;
}

int64_t Report::Device(int64_t process, int64_t ordinal) {
  if (ordinal == kNull) ordinal = 0;
  const auto found = gpu_by_pid_and_ordinal_.find({Low24(process), ordinal});
  return Gpu(found == gpu_by_pid_and_ordinal_.end() ? ordinal : found->second, ordinal);
}

// Ranks that each see one GPU all call it 0.
int64_t Report::Gpu(int64_t gpu, int64_t wanted_number) {
  const auto [entry, is_new] = gpu_numbers_.try_emplace(gpu, wanted_number);
  if (is_new) {
    auto& devices = assembler.roster().devices;
    if (devices.contains(entry->second)) entry->second = std::ssize(devices);
    while (devices.contains(entry->second)) ++entry->second;
    devices[entry->second] = gpus_[gpu];
  }
  return entry->second;
}

}  // namespace nsys

bool ReadNsightSystems(Database& database, Assembler& assembler) {
  const bool from_nvprof = database.Has("StringTable");
  if (from_nvprof ||
      (!database.Has("StringIds") && !database.Has("CUPTI_ACTIVITY_KIND_KERNEL") &&
       !database.Has("CUPTI_ACTIVITY_KIND_MEMCPY") && !database.Has("NVTX_EVENTS"))) {
    return false;
  }
  // Every export has the job's command line and environment, in tables that are not read.
  assembler.stray_commands().seen = true;
  nsys::Report report(database, assembler);
  nsys::ReadCuda(report);
  nsys::ReadAnnotations(report);
  nsys::ReadCollectives(report);
  for (const auto& [table, rows] : database.CountUnscanned(nsys::HoldsEvents)) {
    assembler.notes().LeftOut(fmt::format("rows of the table {}", table), rows);
    // Vulkan, OpenGL and Direct3D.
    if (rows > 0 && table.ends_with("_WORKLOAD"))
      assembler.notes().Unread(fmt::format("the table {}", table));
  }
  return true;
}

}  // namespace wg::import
