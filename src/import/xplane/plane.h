// What an XPlane says apart from its lines: the names that its events and their stats refer to.
// Field numbers are those of tsl/profiler/protobuf/xplane.proto.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "import/xplane/fields.h"

namespace wg::import::xplane {

// Keys, and values as JSON.
using Stats = std::vector<std::pair<std::string_view, std::string>>;

// As a JSON string, with any bytes that it holds.
std::string Quoted(std::string_view text);

class Plane {
 public:
  static constexpr uint64_t kLineField = 3;

  struct EventType {
    std::string name;  // As JSON.
    Stats stats;       // Those that all its events share.
  };

  Plane(FieldReader& reader, Extent extent);

  // Appends one XStat, unless it is binary or only for XLA's own use.
  void AddStat(std::string_view message, Stats& stats) const;
  const EventType& TypeOf(uint64_t id) const;
  // One of the plane's own, as JSON; empty if it is missing.
  std::string_view Stat(std::string_view key) const;

  const std::string& name() const { return name_; }
  const Stats& stats() const { return stats_; }

 private:
  void ReadStatName(std::string_view entry);
  void ReadEventType(std::string_view entry);

  std::string name_;
  std::unordered_map<uint64_t, std::string> stat_names_;
  std::unordered_map<uint64_t, EventType> event_types_;
  EventType unknown_type_;
  Stats stats_;
};

}  // namespace wg::import::xplane
