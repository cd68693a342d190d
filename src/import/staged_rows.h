// The assembler's rows while they wait for the end of the source, and what is done with them then.
#pragma once

#include <tuple>

#include "import/backward_passes.h"
#include "import/call_join.h"
#include "import/check_times.h"
#include "import/notes.h"
#include "import/origin_finder.h"
#include "import/roster.h"
#include "store/spool.h"

namespace wg::import {

struct StagedCall {
  store::CallRow row;
  JoinKey key;
  int64_t caller;
  const CallDetails* details;
};

// Outer calls before those inside them.
struct ByNesting {
  auto operator()(const StagedCall& call) const {
    const int64_t end_ns = call.row.end_ns == store::kNull ? store::kMaxTimeNs : call.row.end_ns;
    return std::tuple(call.row.start_ns, -end_ns, call.row.api == "driver", call.row.correlation);
  }
};

// A row that is to be joined to its call.
template <class Row>
struct Caused {
  JoinKey key;
  Row row;

  int64_t time_ns() const {
    if constexpr (requires { row.time_ns; }) {
      return row.time_ns;
    } else {
      return row.start_ns;
    }
  }
};

struct ByCause {
  auto operator()(const auto& caused) const { return std::tuple(caused.key, caused.time_ns()); }
};

struct StagedRows {
  template <class Row>
  using CausedSpool = store::Spool<Caused<Row>, ByCause>;

  template <class Row>
  JoinKey KeyOf(const Row& row) const {
    return {join_within_processes ? row.process : part, row.correlation};
  }

  template <class Row>
  void Add(const Row& row) {
    if constexpr (std::is_same_v<Row, store::RangeRow>) backward.Note(row);
    if constexpr (requires { row.correlation; }) {
      std::get<CausedSpool<Row>>(caused).Add({KeyOf(row), row});
    } else {
      std::get<store::Spool<Row>>(plain).Add(row);
    }
  }

  bool join_within_processes = false;
  bool hides_captures = false;
  int64_t part = store::kNull;
  int64_t cut_off_ns = store::kNull;
  PossibleTimes times;
  store::Spool<int64_t> session_ns;
  BackwardPasses backward;
  OriginFinder origins;
  store::Spool<StagedCall, ByNesting> calls;
  std::tuple<CausedSpool<store::KernelRow>, CausedSpool<store::CopyRow>,
             CausedSpool<store::MemsetRow>, CausedSpool<store::GraphRow>,
             CausedSpool<store::SyncRow>, CausedSpool<store::CollectiveRow>,
             CausedSpool<store::AllocationRow>>
      caused;
  std::tuple<store::Spool<store::MigrationRow>, store::Spool<store::RangeRow>,
             store::Spool<store::MarkRow>, store::Spool<store::SampleRow>,
             store::Spool<store::OverheadRow>, store::Spool<store::TensorEventRow>,
             store::Spool<store::FailureRow>>
      plain;
};

// After Roster::WriteDefinitions.
void WriteStagedRows(StagedRows& staged, Roster& roster, Notes& notes, store::RowSink& sink);

}  // namespace wg::import
