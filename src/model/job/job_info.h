// What holds for a whole job, and is shared by the models of its parts.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/key_map.h"
#include "model/job/model.h"
#include "model/ranges/backward_callers.h"

namespace wg::model {

struct JobInfo {
  // It reads next to nothing of what lies before `wanted`.
  JobInfo(const Selection& selected, TimeSpan wanted);

  // Whether a chunk may hold a row that matters at any time. Of those before `wanted`, it asks only
  // the chunks in which the recorder puts rows that stay open.
  bool LacksTimes(store::ChunkReader& reader, const store::Chunk& chunk) const;

  Selection selection;
  int64_t wanted_from_ns;
  TimeSpan run;
  ObservedTime observed;
  Places places;
  std::set<int64_t> cuda_devices;
  std::map<int64_t, std::vector<store::CostRow>> costs;  // By process.
  BackwardCallers backward_callers;
  bool has_polls = false;
  bool has_mpi = false;

  // The rest is filled in as models are built, and only if there are several.
  bool in_parts = false;

  // By process. Using the same in every stretch makes causes independent of where stretches end.
  struct Calibration {
    TypicalTimes typical;
    KeyMap<2, UsualGap> usual_gaps;
    KeyMap<3, PlaceId> sampled_places;
    KeyMap<2, UnseenWait> unseen_waits;
    KeyMap<1, int64_t> works_for;
  };
  std::map<int64_t, Calibration> calibrations;
  // The time of the earliest launch, by process and kernel name.
  KeyMap<2, int64_t> first_launches;
  // Rows that lack a time may matter in any part, whichever chunk they are in.
  std::optional<std::vector<store::RangeRow>> unclosed_ranges;
  std::map<const store::Chunk*, bool> syncs_lack_times;
};

}  // namespace wg::model
