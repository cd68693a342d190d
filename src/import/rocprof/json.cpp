// rocprofv3's JSON: {"rocprofiler-sdk-tool": [{metadata, agents, strings, kernel_symbols,
// buffer_records}]}, with an element for each process. Its lists are read an element at a time.
#include <optional>
#include <vector>

#include "base/shell_words.h"
#include "import/importers.h"
#include "import/json/values.h"
#include "import/json/walker.h"
#include "import/rocprof/json_values.h"
#include "import/words.h"

namespace wg::import {
namespace rocprof {
namespace {

using json::Scanner;
using json::Walker;

constexpr std::string_view kDocumentKey = "rocprofiler-sdk-tool";

// A record whose name is in `strings`, which may come later.
struct UnnamedRecord {
  enum { kRegion, kMarker, kCopy, kAllocation } list = kRegion;
  int64_t kind = kNull;
  int64_t operation = kNull;
  Copy fields;  // An allocation's agent is the source.
  int64_t address = kNull;
};
struct MarkerText {
  int64_t correlation;
  std::string_view text;
};
struct ByMarker {
  int64_t operator()(const UnnamedRecord& marker) const { return marker.fields.span.correlation; }
  int64_t operator()(const MarkerText& text) const { return text.correlation; }
};

struct RecordKind {
  std::string_view name;
  std::vector<std::string_view> operations;
};

bool TakeSpanMember(std::string_view key, std::string_view value, Span& span) {
  if (key == "start_timestamp") {
    span.start_ns = json::IntOf(value);
  } else if (key == "end_timestamp") {
    span.end_ns = json::IntOf(value);
  } else if (key == "thread_id") {
    span.thread = json::IntOf(value);
  } else if (key == "correlation_id") {
    span.correlation = json::IntOf(MemberOf(value, "internal"));
  } else {
    return false;
  }
  return true;
}

std::array<int64_t, 3> SizesOf(std::string_view object) {
  return {json::IntOf(MemberOf(object, "x")), json::IntOf(MemberOf(object, "y")),
          json::IntOf(MemberOf(object, "z"))};
}

Dispatch DispatchOf(std::string_view record) {
  Dispatch dispatch;
  Scanner scanner(record);
  scanner.Members([&](std::string_view key) {
    if (key != "dispatch_info") {
      const std::string_view value = scanner.Value();
      if (!TakeSpanMember(key, value, dispatch.span) && key == "stream_id")
        dispatch.stream = HandleOf(value);
      return;
    }
    scanner.Members([&](std::string_view inner) {
      const std::string_view value = scanner.Value();
      if (inner == "agent_id") dispatch.agent = HandleOf(value);
      if (inner == "queue_id") dispatch.queue = HandleOf(value);
      if (inner == "kernel_id") dispatch.kernel = json::IntOf(value);
      if (inner == "private_segment_size") dispatch.scratch_bytes = json::IntOf(value);
      if (inner == "group_segment_size") dispatch.lds_bytes = json::IntOf(value);
      if (inner == "workgroup_size") dispatch.workgroup = SizesOf(value);
      if (inner == "grid_size") dispatch.grid = SizesOf(value);
    });
  });
  return dispatch;
}

void ReadUnnamed(std::string_view text, UnnamedRecord& record) {
  Scanner scanner(text);
  scanner.Members([&](std::string_view key) {
    const std::string_view value = scanner.Value();
    if (TakeSpanMember(key, value, record.fields.span)) return;
    if (key == "kind") record.kind = json::IntOf(value);
    if (key == "operation") record.operation = json::IntOf(value);
    if (key == "src_agent_id" || key == "agent_id") record.fields.source_agent = HandleOf(value);
    if (key == "dst_agent_id") record.fields.destination_agent = HandleOf(value);
    if (key == "stream_id") record.fields.stream = HandleOf(value);
    if (key == "bytes" || key == "allocation_size") record.fields.bytes = json::IntOf(value);
    if (key != "address") return;
    std::string storage;
    record.address = AddressIn(
        json::TextOf(value.starts_with('{') ? MemberOf(value, "handle") : value, storage));
  });
}

class JsonProcess {
 public:
  JsonProcess(Walker& walker, Assembler& assembler, int64_t key)
      : walker_(walker), assembler_(assembler), records_(assembler, key) {}

  void Read() {
    walker_.Members([&](const std::string& key) {
      if (key == "metadata") return ReadMetadata(walker_.Value());
      if (key == "agents") return walker_.Elements([&] { ReadAgent(walker_.Value()); });
      if (key == "kernel_symbols") return walker_.Elements([&] { ReadSymbol(walker_.Value()); });
      if (key == "strings") return walker_.Members([&](const auto& list) { ReadStrings(list); });
      if (key == "buffer_records")
        return walker_.Members([&](const auto& list) { ReadRecords(list); });
      if (key != "callback_records") return void(walker_.Skip());
      walker_.Members([&](const std::string& list) {
        if (!walker_.Skip()) return;
        assembler_.notes().LeftOut(fmt::format("the records of {}", list));
        assembler_.notes().Unread("only counters; run rocprofv3 with --kernel-trace too");
      });
    });
  }

  void Finish() {
    store::Spool<MarkerText, ByMarker>::Reader text(marker_texts_);
    markers_.ForEach([&](const UnnamedRecord& marker) {
      const int64_t id = marker.fields.span.correlation;
      while (text.Peek() != nullptr && text.Peek()->correlation < id) text.Pop();
      const bool has_text = text.Peek() != nullptr && text.Peek()->correlation == id;
      records_.AddRegion("MARKER_", has_text ? text.Peek()->text : OperationOf(marker),
                         marker.fields.span);
    });
    unnamed_.ForEach([&](UnnamedRecord record) {
      Copy& fields = record.fields;
      fields.operation = OperationOf(record);
      if (record.list == UnnamedRecord::kCopy) {
        records_.Add(fields);
      } else if (record.list == UnnamedRecord::kAllocation) {
        records_.Add(Allocation{fields.span, Contains(fields.operation, "FREE"),
                                fields.source_agent, record.address, fields.bytes});
      } else {
        records_.AddRegion(KindOf(record).name, fields.operation, fields.span);
      }
    });
    records_.Finish();
  }

 private:
  std::string_view Text(std::string_view value) {
    return assembler_.Keep(json::TextOf(value, storage_));
  }

  void ReadMetadata(std::string_view object) {
    store::ProcessRow& process = records_.process();
    process.pid = json::IntOf(MemberOf(object, "pid"));
    process.host = Text(MemberOf(MemberOf(object, "node"), "hostname"));
    std::vector<std::string> words;
    Scanner command(MemberOf(object, "command"));
    command.Elements([&] { words.emplace_back(json::TextOf(command.Value(), storage_)); });
    process.command = assembler_.Keep(QuoteForShell(words));
    store::RunRow& run = assembler_.roster().run;
    if (run.host.empty()) std::tie(run.host, run.command) = std::tie(process.host, process.command);
  }

  void ReadAgent(std::string_view object) {
    records_.agents[HandleOf(MemberOf(object, "id"))] = AgentOf(object, assembler_);
  }

  void ReadSymbol(std::string_view object) {
    records_.symbols[json::IntOf(MemberOf(object, "kernel_id"))] = {
        Text(MemberOf(object, "kernel_name")), json::IntOf(MemberOf(object, "arch_vgpr_count")),
        json::IntOf(MemberOf(object, "accum_vgpr_count"))};
  }

  void ReadStrings(const std::string& list) {
    if (list != "buffer_records" && list != "marker_api") return void(walker_.Skip());
    walker_.Elements([&] {
      const std::string_view object = walker_.Value();
      if (list == "marker_api") {
        return marker_texts_.Add(
            {json::IntOf(MemberOf(object, "key")), Text(MemberOf(object, "value"))});
      }
      RecordKind& kind = kinds_.emplace_back(RecordKind{Text(MemberOf(object, "kind"))});
      Scanner operations(MemberOf(object, "operations"));
      operations.Elements([&] { kind.operations.push_back(Text(operations.Value())); });
    });
  }

  void ReadRecords(const std::string& list) {
    if (list == "kernel_dispatch")
      return walker_.Elements([&] { records_.Add(DispatchOf(walker_.Value())); });
    UnnamedRecord blank;
    if (list == "memory_copy") {
      blank.list = UnnamedRecord::kCopy;
    } else if (list == "memory_allocation") {
      blank.list = UnnamedRecord::kAllocation;
    } else if (list == "marker_api") {
      blank.list = UnnamedRecord::kMarker;
    } else if (!list.ends_with("_api")) {
      if (walker_.Skip()) assembler_.notes().LeftOut(fmt::format("the records of {}", list));
      return;
    }
    walker_.Elements([&] {
      UnnamedRecord record = blank;
      ReadUnnamed(walker_.Value(), record);
      blank.list == UnnamedRecord::kMarker ? markers_.Add(record) : unnamed_.Add(record);
    });
  }

  const RecordKind& KindOf(const UnnamedRecord& record) const {
    return record.kind >= 0 && record.kind < std::ssize(kinds_) ? kinds_[record.kind] : unknown_;
  }

  std::string_view OperationOf(const UnnamedRecord& record) const {
    const auto& operations = KindOf(record).operations;
    const bool is_known = record.operation >= 0 && record.operation < std::ssize(operations);
    return is_known ? operations[record.operation] : "unknown";
  }

  Walker& walker_;
  Assembler& assembler_;
  Records records_;
  std::vector<RecordKind> kinds_;
  RecordKind unknown_;
  store::Spool<UnnamedRecord> unnamed_;
  store::Spool<UnnamedRecord, ByMarker> markers_;
  store::Spool<MarkerText, ByMarker> marker_texts_;
  std::string storage_;
};

}  // namespace
}  // namespace rocprof

bool IsRocprofJson(std::string_view start) {
  json::Scanner scanner(start);
  if (scanner.Peek() != '{') return false;
  return json::Scanner({scanner.position() + 1, start.end()}).Key() == rocprof::kDocumentKey;
}

void ImportRocprofJson(Input& input, Assembler& assembler) {
  assembler.JoinWithinProcesses();
  // Its settings hold paths and command lines too.
  assembler.stray_commands().seen = true;
  json::Walker walker(input);
  std::optional<rocprof::JsonProcess> process;
  int64_t processes = 0;
  const auto read_process = [&] {
    if (process) process->Finish();
    process.emplace(walker, assembler, processes++).Read();
  };
  try {
    walker.Members([&](const std::string& key) {
      if (key != rocprof::kDocumentKey) return void(walker.Skip());
      walker.AtObject() ? read_process() : walker.Elements(read_process);
    });
    if (!walker.AtEnd()) walker.Refuse();
    if (input.cut_short()) assembler.notes().Count(kCutShort);
  } catch (const json::Walker::CutOff&) {
    assembler.notes().Count(kCutShort);
    assembler.notes().Unread("records past the cut");
  }
  if (process) process->Finish();
}

}  // namespace wg::import
