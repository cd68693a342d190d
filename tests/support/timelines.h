#pragma once

#include <fmt/core.h>

#include <string>

#include "analysis/timeline/timeline.h"

namespace wg::test {

inline std::shared_ptr<analysis::timeline::PieceFile> NewPieceFile() {
  return std::make_shared<analysis::timeline::PieceFile>(os::File::CreateInMemory("index"));
}

inline analysis::timeline::Timeline WholeTimeline(
    const store::Trace& trace, analysis::timeline::Index earlier = {NewPieceFile()},
    const analysis::timeline::BuildOptions& options = {}) {
  analysis::timeline::Timeline timeline(trace, std::move(earlier));
  while (timeline.pending()) timeline.BuildNextStage(options);
  return timeline;
}

template <class Tree>
std::vector<analysis::timeline::Event> EventsOf(const Tree& tree) {
  std::vector<analysis::timeline::Event> events;
  typename Tree::Reader(tree).ForEach({0, tree.size}, [&](auto event) { events.push_back(event); });
  return events;
}

// Every event, a line for each, so that two timelines can be compared.
inline std::string Listing(const analysis::timeline::Timeline& timeline) {
  std::map<std::string, std::string> tracks;
  for (const auto& track : timeline.tracks()) {
    std::string& lines = tracks[track->Id()];
    for (const auto& row : track->rows) {
      for (const auto& event : EventsOf(row)) {
        lines += fmt::format("{} row {}: {} {} {}{}\n", track->Id(), &row - track->rows.data(),
                             event.start_ns, event.end_ns, timeline.EventName(*track, event.label),
                             analysis::timeline::IsOpen(event.label) ? " open" : "");
      }
      lines += fmt::format("busy {}, longest {}\n", row.whole.busy_ns, row.whole.longest_ns);
    }
    if (!track->rows.empty()) lines += fmt::format("covers {}\n", track->collapsed().whole.busy_ns);
    for (const auto& point : EventsOf(track->series)) {
      lines +=
          fmt::format("{}: {} {} {}\n", track->Id(), point.start_ns, point.end_ns, point.label);
    }
  }
  std::string listing;
  for (const auto& [id, lines] : tracks) listing += lines;
  for (const std::string& note : timeline.notes) listing += note + "\n";
  return listing;
}

}  // namespace wg::test
