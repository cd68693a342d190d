// Where the nodes of graphs were captured. The nodes that run are copies, made when their graph was
// instantiated.
#pragma once

#include <cstdint>

#include "base/key_map.h"
#include "import/assembler.h"
#include "import/database.h"

namespace wg::import::nsys {

class GraphNodes {
 public:
  GraphNodes(Database& database, Assembler& assembler);

  // For the column `origin` of work. Null if the export does not show the node being made.
  int64_t OriginOf(int64_t process, int64_t node);

 private:
  struct Node {
    int64_t original = store::kNull;
    int64_t thread = store::kNull;
    int64_t time_ns = store::kNull;
    int64_t origin = store::kNull;
  };

  Assembler& assembler_;
  KeyMap<2, Node> nodes_;  // By process and id.
};

}  // namespace wg::import::nsys
