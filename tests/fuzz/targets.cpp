#include "fuzz/targets.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "base/error.h"
#include "import/merge/merge.h"
#include "import/samples.h"
#include "record/inductor_sample.h"
#include "record/stacks/model_lines.h"
#include "store/format.h"
#include "store/scan.h"
#include "store/writer.h"

namespace wg::test {
namespace {

using store::kNull;

// An Error here is the importer's fault: the input was accepted.
void CheckImported(const store::Trace& trace, bool times_are_checked) {
  try {
    store::ForEachTable([&]<class Row>(const Row&) {
      store::Scan<Row>(trace, store::kAllColumns, [&](const Row& row) {
        if constexpr (requires { row.end_ns; }) {
          const bool backwards = row.end_ns != kNull && row.end_ns < row.start_ns;
          if (times_are_checked && backwards) throw Error("a row ends before it starts");
        }
      });
    });
  } catch (const Error& error) {
    throw std::logic_error(error.what());
  }
}

bool RunImporter(std::string_view bytes) {
  try {
    const store::Trace trace = ImportBytes(bytes);
    if (store::Trace::Recognises(bytes)) return true;
    // Rows that Warpglass exported come back as they were, and bring their own run.
    const auto runs = store::ReadAll<store::RunRow>(trace);
    CheckImported(trace, runs.size() == 1 && runs[0].name == "input");
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Otherwise nearly every change would stop at a checksum, short of the decoders.
void RepairChecksums(std::string& bytes) {
  store::FileHeader file{};
  if (bytes.size() < sizeof(file)) return;
  bytes.replace(0, sizeof(file), store::EncodeFileHeader());
  store::ChunkHeader header{.kind = store::ChunkKind::kEnd};
  uint32_t sequence = 0;
  for (size_t at = sizeof(file); at + sizeof(header) <= bytes.size();) {
    std::memcpy(&header, &bytes[at], sizeof(header));
    const auto payload = std::string_view(bytes).substr(at + sizeof(header), header.payload_bytes);
    header.sequence = sequence++;
    header.payload_bytes = payload.size();
    header.payload_checksum = store::Checksum(payload);
    header.checksum = store::HeaderChecksum(header);
    std::memcpy(&bytes[at], &header, sizeof(header));
    at += sizeof(header) + payload.size();
  }
}

class NoSink final : public store::RowSink {
  void Write(store::TableId, const void*, store::Revision) override {}
};

// The merge decodes every column, and does sums with what it finds.
bool RunReader(std::string_view input) {
  std::string bytes(input);
  RepairChecksums(bytes);
  try {
    const std::array traces{ImportBytes(bytes), ImportBytes(bytes)};
    NoSink sink;
    import::MergeTraces(traces, sink);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// A cache entry holds a copy of its wrapper, so one input reaches both readers.
bool RunInductor(std::string_view bytes) {
  const record::InductorEntry entry(bytes);
  const record::InductorWrapper wrapper(entry.wrapper);
  for (const auto& call : wrapper.calls) record::OperatorsOf(call);
  const auto lines = record::ModelLinesOf(wrapper, entry);
  return !lines.empty() && std::ranges::none_of(lines, std::ranges::empty);
}

std::vector<std::string> InductorSeeds() { return {InductorSample().Entry()}; }

std::vector<std::string> ChromeSeeds() {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : Fixture("generic.json")) utf16 += {letter, '\0'};
  return {
      Fixture("pytorch.json"),
      Fixture("pytorch_collectives.json"),
      Fixture("jax.json"),
      Fixture("generic.json"),
      Gzip(Fixture("jax.json")),
      Fixture("rocprof.json"),
      Fixture("rpd.json"),
      Fixture("tensorflow.json"),
      Fixture("unitrace.json"),
      Fixture("proton.chrome_trace"),
      R"([{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": "[TP01] 9", "ts": 1, "dur": 1, "args": {"correlation": 1}},
          {"ph": "X", "cat": "kernel", "name": "_Z3actIfTnT_Li3EEvv", "pid": "[TP01] 0", "ts": 3, "dur": 1, "args": {"correlation": 1}}])",
      utf16,
      R"({"traceEvents": [{"ph": "X", "name": "a "b" \ud83d\ude80", "cat": "cuda_runtime", "ts": 1},
              {"ph": "X", "cat": "kernel", "wg": "kernels", "args": {"name_hex": "ff", "occupancy": 1}}],
              "warpglassRows": [{"wg": "processes", "row": {"process": 0}}]})"};
}

std::vector<std::string> NsysSeeds() {
  return {SqliteFile(Fixture("nsight_systems.sql")),
          SqliteFile(Fixture("nsight_systems_ranks.sql"))};
}

std::vector<std::string> XplaneSeeds() {
  return {SmallXplane(), Fixture("jax_profile/node.xplane.pb")};
}

std::vector<std::string> RocprofJsonSeeds() { return {Fixture("rocprofv3.json")}; }

// One input may hold several tables, each under its header.
std::vector<std::string> RocprofCsvSeeds() {
  std::vector<std::string> seeds{""};
  for (const char* kind : {"kernel", "hip_api", "marker_api", "memory_copy", "memory_allocation"}) {
    seeds.push_back(Fixture(fmt::format("rocprofv3_csv/41_{}_trace.csv", kind)));
    seeds[0] += seeds.back();
  }
  return seeds;
}

std::vector<std::string> RocpdSeeds() {
  return {SqliteFile(Fixture("rocpd.sql")), SqliteFile(Fixture("rocpd_4.sql"))};
}

std::string BytesOf(const os::File& file) {
  std::string bytes(file.Size(), '\0');
  file.ReadAt(0, bytes);
  return bytes;
}

std::vector<std::string> WgSeeds() {
  const os::File amended = os::File::CreateTemporary("seed");
  store::Writer writer(amended.Duplicate());
  uint64_t key = 0;
  writer.AddOpen(store::RangeRow{.name = "open", .start_ns = 1}, key);
  writer.Flush();
  writer.AddFinal(store::RangeRow{.name = "open", .start_ns = 1, .end_ns = 9}, key);
  for (int64_t i = 0; i < 200; ++i) {
    writer.Add(store::KernelRow{
        .name = i % 3 == 0 ? "a" : "b", .start_ns = i * i, .end_ns = i * i + i % 7});
  }
  writer.Finish();
  return {BytesOf(amended), BytesOf(ImportBytes(Fixture("pytorch.json")).file()),
          BytesOf(ImportBytes(NsysSeeds()[0]).file())};
}

constexpr std::array kTargets{FuzzTarget{"chrome", RunImporter, ChromeSeeds},
                              FuzzTarget{"nsys", RunImporter, NsysSeeds},
                              FuzzTarget{"xplane", RunImporter, XplaneSeeds},
                              FuzzTarget{"rocprof_json", RunImporter, RocprofJsonSeeds},
                              FuzzTarget{"rocprof_csv", RunImporter, RocprofCsvSeeds},
                              FuzzTarget{"rocpd", RunImporter, RocpdSeeds},
                              FuzzTarget{"wg", RunReader, WgSeeds},
                              FuzzTarget{"inductor", RunInductor, InductorSeeds}};

}  // namespace

const FuzzTarget& FindFuzzTarget(std::string_view name) {
  return kTargets.at(std::ranges::find(kTargets, name, &FuzzTarget::name) - kTargets.begin());
}

}  // namespace wg::test
