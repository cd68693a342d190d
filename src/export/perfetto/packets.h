// Perfetto's trace format: a protobuf stream of packets that describe tracks and put events on
// them. Each text is written once and then named by number.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "export/render.h"
#include "store/schema.h"

namespace wg::exports::perfetto {

using TrackId = uint64_t;
using FlowId = uint64_t;
inline constexpr TrackId kNoParent = 0;

class Packets {
 public:
  // `shift_ns` is added to every time.
  Packets(int64_t shift_ns, const Sink& sink);

  TrackId AddProcess(int32_t pid, std::string_view name);
  TrackId AddThread(int32_t pid, int32_t tid, std::string_view name);
  TrackId AddTrack(TrackId parent, std::string_view name);
  TrackId AddCounter(TrackId parent, std::string_view name, std::string_view unit);

  // What Begin and Instant take as `details`: a category, a name, and as arguments those of the
  // row's `columns` that are not null.
  std::string Details(std::string_view category, const store::Text& name, store::TableId table,
                      const void* row, store::ColumnSet columns);
  static void AddArrowsFrom(std::span<const FlowId> flows, std::string& details);
  static void AddArrowTo(FlowId flow, std::string& details);

  // Events may come in any order. At equal times, their order here counts.
  void Begin(TrackId track, int64_t time_ns, std::string_view details);
  void End(TrackId track, int64_t time_ns);
  void Instant(TrackId track, int64_t time_ns, std::string_view details);
  void Count(TrackId track, int64_t time_ns, double value);

  void Flush();

 private:
  // The texts of one kind that have been written.
  struct Dictionary {
    uint32_t field;
    std::vector<bool> written;
  };

  uint64_t Intern(Dictionary& dictionary, size_t index, std::string_view text);
  TrackId AddDescriptor(std::string descriptor);
  void AddEvent(int32_t type, TrackId track, int64_t time_ns, std::string_view details);
  void AddPacket(uint32_t field, std::string_view message, int64_t time_ns = store::kNull);

  const int64_t shift_ns_;
  const Sink& sink_;
  Dictionary categories_, names_, argument_names_, argument_texts_;
  TrackId last_track_ = 0;
  std::string pending_, event_, packet_;
};

}  // namespace wg::exports::perfetto
