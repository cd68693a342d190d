// One event of a Chrome trace, reduced to what some importer uses.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "import/json/scanner.h"
#include "store/cell.h"

namespace wg::import::chrome {

// What an event's category says that it is.
enum class Kind : uint8_t {
  kOther,
  kKernel,
  kCopy,
  kMemset,
  kSync,
  kEventRecord,
  kRuntimeCall,
  kDriverCall,
  kOperator,
  kAnnotation,
  kPython,
  kOverhead,
  kSession,           // The span of the whole profile.
  kDeviceAnnotation,  // A range again, drawn over the work that it launched.
  kLaunchArrow,
};

inline bool IsWork(Kind kind) {
  return kind == Kind::kKernel || kind == Kind::kCopy || kind == Kind::kMemset;
}

inline bool IsArrow(char phase) { return phase == 's' || phase == 't' || phase == 'f'; }

// The numbers among its `args`. Those of a grid or block stay together, in this order.
enum Arg : uint8_t {
  kDevice,
  kStream,
  kCorrelation,
  kGraph,
  kGraphNode,
  kBytes,
  kFromDevice,
  kToDevice,
  kRegisters,
  kSharedBytes,
  kStaticSharedBytes,
  kDynamicSharedBytes,
  kGridX,
  kGridY,
  kGridZ,
  kBlockX,
  kBlockY,
  kBlockZ,
  kWaitStream,
  kWaitRecord,
  kEvent,
  kDeviceType,
  kAllocatedBytes,
  kReservedBytes,
  kAddress,
  kSequence,
  kStepNumber,
  // rocprof's own: exact times, and the process and thread that its tracks do not tell.
  kBeginNs,
  kEndNs,
  kHostPid,
  kHostTid,
  kHipDevice,
  kArgCount,
};

enum class Tag : uint8_t {
  kNone,
  kXlaThunk,
  kXlaAllocator,
  kTensorFlowNode,
  kRpdText,
  kProtonStack
};

struct Event {
  char phase = '\0';
  bool global = false;  // An instant or an asynchronous span that belongs to no process.
  Kind kind = Kind::kOther;
  Kind kind_on_device = Kind::kOther;  // From XLA's details, which its host events have too.
  std::string_view name;
  std::string_view category;
  std::string_view detail;
  std::string_view inputs;
  // What some dialect needs from the `args`, such as TensorFlow's node or Proton's stack.
  Tag tag_kind = Tag::kNone;
  std::string_view tag;
  std::string_view source_memory;
  std::string_view destination_memory;
  int64_t pid = 0;
  int64_t tid = 0;
  int64_t end_tid = store::kNull;  // That of its end event, if it had one.
  int64_t id = store::kNull;
  int64_t start_ns = store::kNull;
  int64_t end_ns = store::kNull;
  std::array<int64_t, kArgCount> args{};
};

// Ids may be strings, such as "stream 7". Each gets a number that no system would use.
class Labels {
 public:
  int64_t IdOf(std::string_view raw);
  // Empty for an id that was a number.
  std::string_view LabelOf(int64_t id) const;

 private:
  std::map<int64_t, std::string> labels_;
};

// An event as the file has it: the raw text of each value, or nothing if it is missing.
struct RawEvent {
  using Members = std::vector<std::pair<std::string_view, std::string_view>>;

  // Keys may come in any order, so nothing is interpreted yet.
  void Read(json::Scanner& scanner);
  void Clear();

  std::string_view phase, name, category, pid, tid, id, ts, dur, scope;
  Members args;
  // In what Warpglass exported.
  std::string_view table;
  Members row;
};

class EventDecoder {
 public:
  // The result's texts last until the next call, and no longer than those of `raw`.
  const Event& Decode(const RawEvent& raw);
  const Labels& labels() const { return labels_; }

 private:
  void DecodeArgs(const RawEvent& raw);
  void DecodeTag(const RawEvent& raw);
  void DecodeXlaDetails(Kind kind, std::string_view details);

  Labels labels_;
  Event event_;
  std::string name_, category_, detail_, inputs_, tag_;
};

}  // namespace wg::import::chrome
