// Plays a probe's part to an Assembler, with a clock on which a tick is a nanosecond.
#pragma once

#include <cstring>

#include "record/assemble/assembler.h"
#include "support/trace_builder.h"
#include "support/traced.h"

namespace wg::test {

inline constexpr int64_t kStart = 1'000'000'000'000;

class Script {
 public:
  static constexpr uint32_t kThread = wire::kFirstThreadLane;  // A lane's thread has its number.
  static constexpr uint32_t kStream = 7;

  explicit Script(const wire::Settings& settings = {})
      : assembler(builder_.sink(), settings, "host") {
    Wait(0).Wait(os::kMillisecondNs);
    assembler.OnProcess(0, {.pid = 42});
    for (const wire::BackEnd& back_end : wire::kBackEnds) Send(wire::kDefinitionsLane, back_end);
    Send(wire::kDefinitionsLane, wire::Device{.device = 1}, "GPU");
    for (const uint32_t lane : {wire::kResultsLane, kThread, kThread + 1})
      Send(lane, wire::Name{.number = 1}, "k");
  }

  template <class Record>
  Script& Send(uint32_t lane, Record record, std::string_view text = {}, bool follows_gap = false) {
    record.header = {Record::kKind, static_cast<uint16_t>(sizeof(record) + text.size())};
    std::string bytes(wire::Padded(record.header.size), '\0');
    std::memcpy(bytes.data(), &record, sizeof(record));
    text.copy(&bytes[sizeof(record)], text.size());
    assembler.OnSlice(0,
                      {.lane = lane, .thread = lane, .follows_gap = follows_gap, .records = bytes});
    return *this;
  }

  // Times count from kStart. A call takes 10 ns.
  Script& Call(wire::Role role, uint32_t correlation, uint64_t at,
               wire::Exit exit = {.stream = kStream}, uint32_t lane = kThread) {
    exit.ticks = kStart + at + 10;
    return Send(lane, wire::Enter{.api = wire::Api::kDriver,
                                  .role = role,
                                  .device = 1,
                                  .ticks = kStart + at,
                                  .correlation = correlation,
                                  .name = 1,
                                  .kernel = 1})
        .Send(lane, exit);
  }
  Script& Launch(uint32_t correlation, uint64_t at) {
    return Call(wire::Role::kLaunch, correlation, at);
  }
  Script& Ran(uint32_t correlation, uint64_t start, uint64_t end) {
    return Stamped(correlation, kStart + start, kStart + end);
  }
  Script& Stamped(uint32_t correlation, uint64_t start, uint64_t end,
                  wire::Api api = wire::Api::kDriver) {
    return Send(wire::kResultsLane,
                wire::Kernel{.name = 1, .work = {start, end, correlation, kStream, 0, 1, api}});
  }

  // Lets time pass, as the recorder's loop would.
  Script& Wait(int64_t duration_ns, int64_t wall_step_ns = 0) {
    now_ += duration_ns;
    wall_offset_ns_ += wall_step_ns;
    assembler.OnClock(
        {now_, static_cast<int64_t>(now_), static_cast<int64_t>(now_) + wall_offset_ns_});
    assembler.OnDrained(0, {.complete_until_ticks = now_});
    assembler.Checkpoint();
    return *this;
  }

  Recorded End() {
    assembler.Finish();
    return Cut();
  }
  // As if the recorder had been killed.
  Recorded Cut() { return Recorded(builder_.Build()); }

 private:
  TraceBuilder builder_;
  uint64_t now_ = kStart;
  int64_t wall_offset_ns_ = 0;

 public:
  record::Assembler assembler;
};

}  // namespace wg::test
