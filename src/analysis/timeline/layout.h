// What tracks and their groups are called.
#pragma once

#include <map>
#include <set>
#include <string>

#include "analysis/timeline/timeline.h"

namespace wg::analysis::timeline {

struct Caption {
  std::string name, detail;
};

class Layout {
 public:
  explicit Layout(const Timeline& timeline);

  // "d0" for device 0, "p0" for process 0.
  static std::string GroupId(const Track& track);
  Caption OfGroup(const Track& track) const;
  Caption OfTrack(const Track& track) const;
  // Of its process, or of the one rank that uses its device. Null if there is none.
  int64_t RankOf(const Track& track) const;

 private:
  using InProcess = std::pair<int64_t, int64_t>;

  std::map<int64_t, store::DeviceRow> devices_;
  std::map<int64_t, store::ProcessRow> processes_;
  std::map<InProcess, std::string_view> threads_, streams_;
  std::map<int64_t, std::set<int64_t>> ranks_;  // By device.
  std::map<int64_t, int64_t> only_process_;     // By device; null if several use it.
};

}  // namespace wg::analysis::timeline
