// NCCL's NVTX ranges, and MPI's tables.
#include <charconv>
#include <cstring>
#include <map>

#include "base/nccl_fields.h"
#include "collectives/nccl_calls.h"
#include "import/collectives/mpi.h"
#include "import/json/scanner.h"
#include "import/json/values.h"
#include "import/nsys/report.h"
#include "store/spool.h"

namespace wg::import::nsys {
namespace {

using collectives::NcclCalls;
using collectives::NcclPayload;

// An export has the payloads only with --include-blobs or --include-json.
class NcclPayloads {
 public:
  explicit NcclPayloads(Database& database) {
    database.Scan("NVTX_PAYLOAD_SCHEMA_ENTRIES", [&](Record& row) {
      const NcclField field = NcclFieldLabelled(row.Text("name"));
      if (field != NcclField::kOther)
        offsets_[row.Int("schemaId")][field] = std::max<int64_t>(row.Int("offset"), 0);
    });
  }

  NcclPayload Of(Record& row) const {
    NcclPayload payload;
    bool has_parent = false;
    const auto set = [&](NcclField field, uint64_t value) {
      SetNcclField(field, value, payload);
      has_parent |= field == NcclField::kParent;
    };
    ReadBlob(row.Text("binaryData"), set);
    json::Scanner scanner(row.Text("jsonText"));
    scanner.Members([&](std::string_view key) {
      const std::string_view text = scanner.Value();
      uint64_t value = 0;
      if (std::from_chars(text.begin(), text.end(), value).ec == std::errc())
        set(NcclFieldLabelled(key), value);
    });
    if (has_parent) payload.size = payload.member = -1;
    return payload;
  }

 private:
  // Four numbers come first: the domain, the schema, the size and an offset.
  void ReadBlob(std::string_view blob, const auto& set) const {
    constexpr size_t kHeaderBytes = 32;
    const auto number_at = [&](size_t offset, size_t bytes) {
      uint64_t number = 0;
      std::memcpy(&number, blob.data() + offset, bytes);
      return number;
    };
    if (blob.size() < kHeaderBytes) return;
    const auto schema = offsets_.find(static_cast<int64_t>(number_at(8, 8)));
    if (schema == offsets_.end()) return;
    blob.remove_prefix(kHeaderBytes);
    for (const auto& [field, offset] : schema->second) {
      const size_t bytes = field <= NcclField::kBytes ? 8 : 4;
      if (offset + bytes <= blob.size()) set(field, number_at(offset, bytes));
    }
  }

  std::map<int64_t, std::map<NcclField, size_t>> offsets_;  // By schema.
};

struct NcclRange {
  int64_t global_thread;
  int64_t start_ns;
  int64_t end_ns;
  std::string_view name;
  NcclPayload payload;
};

struct ByThreadAndNesting {
  auto operator()(const NcclRange& range) const {
    return std::tuple(range.global_thread, range.start_ns, -range.end_ns);
  }
};

void ReadNccl(Report& report) {
  Assembler& assembler = report.assembler;
  const NcclPayloads payloads(report.database);
  store::Spool<NcclRange, ByThreadAndNesting> ranges;
  report.database.Scan("NVTX_EVENTS", [&](Record& row) {
    const std::string_view name = report.NvtxText(row);
    // PyTorch's own ranges are named like "nccl:all_reduce".
    if (!name.starts_with("nccl") || name.starts_with("nccl:") || row.Int("start") < 0) return;
    const int64_t end_ns = row.Int("end");
    ranges.Add({row.Int("globalTid"), row.Int("start"), end_ns >= 0 ? end_ns : INT64_MAX,
                assembler.Keep(name), payloads.Of(row)});
  });

  std::map<int64_t, NcclCalls> processes;
  NcclCalls* calls = nullptr;
  int64_t thread = store::kNull;
  std::vector<int64_t> open_until_ns;
  const auto pop_until = [&](int64_t time_ns) {
    for (; !open_until_ns.empty() && open_until_ns.back() <= time_ns; open_until_ns.pop_back())
      calls->OnPop(thread, open_until_ns.back());
  };
  const auto end_thread = [&] {
    pop_until(INT64_MAX - 1);
    if (calls != nullptr) calls->Abandon(thread, false);
    open_until_ns.clear();
  };
  ranges.ForEach([&](const NcclRange& range) {
    const int64_t process = report.Process(range.global_thread);
    const auto write = [&assembler](const NcclCalls::Call& call) { assembler.Add(call.row); };
    NcclCalls& own = processes.try_emplace(process, process, write).first->second;
    if (&own != calls || Low24(range.global_thread) != thread) end_thread();
    calls = &own;
    thread = Low24(range.global_thread);
    pop_until(range.start_ns);
    open_until_ns.push_back(range.end_ns);
    calls->OnPush(thread, range.name, range.start_ns);
    if (const auto* news = calls->OnPayload(thread, range.payload))
      assembler.AddCommunicator(*news);
  });
  end_thread();
}

// Each process has handles of its own. Returns the names, by rank and handle.
std::map<std::pair<int64_t, int64_t>, store::CommunicatorRow> ReadMpiCommunicators(Report& report) {
  std::map<std::pair<int64_t, int64_t>, store::CommunicatorRow> communicators;
  report.database.Scan("MPI_COMMUNICATORS", [&](Record& row) {
    if (row.Int("groupRoot") == store::kNull) return;
    const std::string name = fmt::format("mpi {}.{}", row.Int("groupRoot"),
                                         std::max<int64_t>(row.Int("groupRootUid"), 0));
    communicators[{row.Int("rank"), row.Int("commHandle")}] = {
        .communicator = report.assembler.Keep(name),
        .size = row.Int("size"),
        .member = row.Int("localRank")};
  });
  return communicators;
}

void ReadMpi(Report& report) {
  const auto communicators = ReadMpiCommunicators(report);
  for (const char* table : {"MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS"}) {
    report.database.Scan(table, [&](Record& row) {
      const int64_t process = report.Process(row.Int("globalTid"));
      auto call = MpiCallOf({.name = report.String(row.Int("textId")),
                             .start_ns = row.Int("start"),
                             .end_ns = row.Int("end"),
                             .process = process,
                             .thread = Low24(row.Int("globalTid"))});
      if (!call) return;
      // `size` is what this rank sends.
      const bool gathers = call->name == "AllGather" || call->name == "Gather";
      (gathers ? call->part_bytes : call->bytes) = row.Int("size");
      const int64_t peer = std::max(row.Int("remoteRank"), row.Int("rootRank"));
      // An exchange has two peers, and the row names one.
      if (peer >= 0 && call->name != "SendRecv") call->peer = peer;
      const auto found = communicators.find(
          {report.assembler.roster().processes[process].rank, row.Int("commHandle")});
      if (found != communicators.end()) {
        store::CommunicatorRow communicator = found->second;
        communicator.process = process;
        call->communicator = communicator.communicator;
        report.assembler.AddCommunicator(communicator);
      }
      report.assembler.Add(*call);
    });
  }
}

}  // namespace

void ReadCollectives(Report& report) {
  ReadNccl(report);
  ReadMpi(report);
}

}  // namespace wg::import::nsys
