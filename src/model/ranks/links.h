// What ties the processes of a model together, so that one replay can run them all.
#pragma once

#include <cstdint>
#include <vector>

namespace wg::model {

// A task, or a call of MPI, that communicates. One that is in several meetings has a link for each.
struct RankLink {
  uint32_t index;       // Into Process::tasks, or Process::calls.
  uint32_t meeting;     // Into Model::meetings; kNone if no other rank's side is in the model.
  uint32_t seat;        // Into Model::seats.
  bool waits;           // It cannot end before all have come.
  float bus_bytes;      // 0 if not known.
  int64_t offset_ns;    // To the clock that all ranks share.
  int64_t wait_ns;      // How much of it waited for ranks in the model; see its first link.
  int64_t transfer_ns;  // How much of it is not known to have waited for any rank.
};

// A collective, or a message, of which two or more sides are in the model.
struct RankMeeting {
  uint32_t first_seat;
  uint32_t seats;
  // Stands for its set of ranks, if they all do the same. 0 for a message, or a call with a root.
  int64_t group;
  // For a lone send or receive, as between the stages of a pipeline.
  bool is_hand_over;
};

struct RankSeat {
  uint32_t process;  // Into Model::processes.
  uint32_t index;    // As in RankLink.
  bool on_host;
  int64_t start_ns;  // As recorded, on the shared clock.
};

}  // namespace wg::model
