#include "import/nsys/graph_nodes.h"

#include "import/nsys/report.h"

namespace wg::import::nsys {

using store::kNull;

// A copy may have two rows: one for its making, and one that names its original.
GraphNodes::GraphNodes(Database& database, Assembler& assembler) : assembler_(assembler) {
  database.Scan("CUDA_GRAPH_NODE_EVENTS", [&](Record& row) {
    const int64_t id = row.Int("graphNodeId"), time_ns = row.Int("start");
    if (id <= 0) return;
    Node& node = nodes_[{ProcessOf(row.Int("globalTid")), id}];
    if (row.Int("originalGraphNodeId") > 0) {
      node.original = row.Int("originalGraphNodeId");
    } else if (time_ns >= -store::kMaxTimeNs && time_ns <= store::kMaxTimeNs) {
      node.thread = Low24(row.Int("globalTid"));
      node.time_ns = time_ns;
    }
  });
}

int64_t GraphNodes::OriginOf(int64_t process, int64_t node) {
  constexpr int kMostCopies = 16;  // A damaged file may hold a loop.
  for (int copies = 0; copies < kMostCopies; ++copies) {
    const auto found = nodes_.find({process, node});
    if (found == nodes_.end()) break;
    Node& made = found.value();
    node = made.original;
    if (node != kNull) continue;
    if (made.origin == kNull && made.time_ns != kNull) {
      made.origin = assembler_.AddCapture(made.thread, made.time_ns);
    }
    return made.origin;
  }
  return kNull;
}

}  // namespace wg::import::nsys
