#include "record/saved_feed.h"

#include "store/bytes.h"

namespace wg::record {
namespace {

enum Event : uint64_t { kClock, kProcess, kSlice, kDrained, kProcessEnd };

template <class... Numbers>
std::string Encode(Numbers... numbers) {
  std::string out;
  (store::PutVarint(static_cast<uint64_t>(numbers), out), ...);
  return out;
}

}  // namespace

void FeedSaver::OnClock(const os::ClockReading& reading) {
  file_.Write(Encode(kClock, reading.ticks, reading.time_ns, reading.wall_ns));
  next_.OnClock(reading);
}

void FeedSaver::OnProcess(uint32_t process, const ProcessStart& start) {
  std::string out = Encode(kProcess, process, start.pid, start.parent_pid);
  store::PutBytes(start.name, out);
  store::PutBytes(start.command, out);
  file_.Write(out);
  next_.OnProcess(process, start);
}

void FeedSaver::OnSlice(uint32_t process, const wire::Slice& slice) {
  std::string out =
      Encode(kSlice, process, slice.lane, slice.thread, slice.follows_gap, slice.ends_lane);
  store::PutBytes(slice.records, out);
  file_.Write(out);
  next_.OnSlice(process, slice);
}

void FeedSaver::OnDrained(uint32_t process, const RingState& state) {
  file_.Write(Encode(kDrained, process, state.complete_until_ticks, state.dropped_records,
                     state.stalled_ns));
  next_.OnDrained(process, state);
}

void FeedSaver::OnProcessEnd(uint32_t process, wire::Ending ending) {
  file_.Write(Encode(kProcessEnd, process, ending));
  next_.OnProcessEnd(process, ending);
}

void ReplayFeed(std::string_view saved, Feed& feed) {
  store::ByteReader in(saved);
  const auto small = [&] { return static_cast<uint32_t>(in.Varint()); };
  const auto wide = [&] { return static_cast<int64_t>(in.Varint()); };
  const auto text = [&] { return std::string(in.Bytes()); };
  // Braces evaluate from left to right.
  while (!in.done()) {
    const uint64_t event = in.Varint();
    if (event == kClock) {
      feed.OnClock({in.Varint(), wide(), wide()});
      continue;
    }
    const uint32_t process = small();
    switch (event) {
      case kProcess: feed.OnProcess(process, {wide(), wide(), text(), text()}); break;
      case kSlice:
        feed.OnSlice(process, {small(), small(), small() != 0, small() != 0, in.Bytes()});
        break;
      case kDrained: feed.OnDrained(process, {in.Varint(), in.Varint(), wide()}); break;
      case kProcessEnd: feed.OnProcessEnd(process, static_cast<wire::Ending>(small())); break;
      default: throw store::Malformed("an unknown event");
    }
  }
}

}  // namespace wg::record
