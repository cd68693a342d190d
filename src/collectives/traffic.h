// What the ranks of a job said to one another. reader.h finds each rank's calls, and matching.h
// finds which of them belong together.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/operation.h"
#include "store/cell.h"

namespace wg::collectives {

using store::kNull;

inline constexpr uint32_t kNone = UINT32_MAX;

// A process on one device: usually a rank.
struct Member {
  uint32_t source = 0;  // Which of the traces that were read.
  int64_t process = kNull;
  int64_t device = kNull;
  int64_t rank = kNull;
  int64_t pid = kNull;
  std::string_view host;
  uint32_t clock = 0;      // Members with the same one have no skew between them.
  int64_t end_ns = kNull;  // Of the process, or else of its trace.
  bool shares_device = false;
  std::vector<uint32_t> calls;  // In order of their launches.
};

struct Communicator {
  std::string_view name;  // Empty if only the kernels' times show that its members belong together.
  int64_t size = kNull;
  std::vector<int64_t> ranks;     // In the job, if the source lists them.
  std::vector<uint32_t> members;  // Those in the trace.
  std::vector<int64_t> places;    // Their ranks within it, as far as they are known.
};

// One member's part in a collective: a kernel, or a call of MPI. Times are on its own clock.
struct Call {
  int64_t launch_ns = kNull;
  int64_t start_ns = kNull;  // These two are null if it was not seen to finish.
  int64_t end_ns = kNull;
  int64_t bytes = kNull;
  int64_t part_bytes = kNull;
  int64_t sequence = kNull;
  int64_t stack = kNull;
  int64_t stream = kNull;
  int64_t thread = kNull;  // That called NCCL, if known.
  uint32_t member = kNone;
  uint32_t communicator = kNone;
  uint32_t kernel = 0;  // Its name's text id.
  uint16_t kind = 0;    // Tells apart the kernels of Operation::kOther.
  Operation operation = Operation::kOther;
  bool on_host : 1 = false;
  bool in_graph : 1 = false;
  bool guessed : 1 = false;     // Only its kernel's name tells its operation.
  bool unfinished : 1 = false;  // Else a call with no times did end.
  bool has_messages : 1 = false;

  // The rest comes from matching.
  int64_t offset_ns = 0;     // Added to its times, it gives the job's common clock.
  int64_t wait_ns = kNull;   // Null if no other member's call was found.
  uint32_t awaited = kNone;  // The call that came last, unless that is this one.
  uint32_t meeting = kNone;  // Its first.

  bool timed() const { return start_ns != kNull; }
  int64_t duration_ns() const { return end_ns - start_ns; }
  // With no match, none of its time is known to be waiting.
  int64_t transfer_ns() const { return duration_ns() - (wait_ns != kNull ? wait_ns : 0); }
  int64_t common_start_ns() const { return start_ns + offset_ns; }
  int64_t common_end_ns() const { return end_ns + offset_ns; }
  // It may have waited for a call that began by then. Two ranks' clocks are never quite the same.
  int64_t seen_until_ns() const {
    return common_end_ns() + std::min<int64_t>(duration_ns() / 10, 50'000);
  }
};

// A send or receive whose peer is known. One kernel may carry several.
struct Message {
  uint32_t call;
  bool sends;
  int64_t peer;
  int64_t bytes;
  int64_t sequence;
};

// The calls of one collective, or the two sides of a message with the sender first.
struct Meeting {
  uint32_t first;  // Into Traffic::met.
  uint32_t count;
  bool is_message;
};

struct Traffic {
  std::span<const uint32_t> CallsOf(const Meeting& meeting) const {
    return std::span(met).subspan(meeting.first, meeting.count);
  }
  // If the source does not say, the members that were seen; but null if the job has unseen ranks.
  int64_t SizeOf(uint32_t communicator) const;
  // Gives the whole tensor's size to the calls that have only that of a part.
  void CompleteSizes();
  // What it sends over each rank's link. 0 if that is not known.
  double BusBytes(const Call& call) const;

  std::vector<Member> members;
  std::vector<Communicator> communicators;
  std::vector<Call> calls;
  std::vector<Message> messages;
  // The ranks of the job that no process of the trace has.
  std::vector<int64_t> missing_ranks;

  // The rest comes from matching. A communicator's collectives are in their order.
  std::vector<Meeting> meetings;
  std::vector<uint32_t> met;
  // By clock: its usual offset, or null if no collective ties it to another.
  std::vector<int64_t> clock_offsets_ns;
};

}  // namespace wg::collectives
