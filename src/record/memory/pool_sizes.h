#pragma once

#include <cstdint>
#include <map>

#include "record/assemble/process_scope.h"

namespace wg::record {

// Writes the series `pool_memory`: what CUDA's pools hold of a GPU for one process. They keep freed
// blocks for later, so that is more than the program has allocated.
class PoolSizes {
 public:
  explicit PoolSizes(ProcessScope& scope) : scope_(scope) {}

  void OnStreamPool(uint16_t device, int64_t time_ns, uint64_t pool, uint64_t bytes);
  // All graphs share one pool, of which CUPTI tells piece by piece.
  void OnGraphPiece(uint16_t device, int64_t time_ns, uint64_t bytes, bool is_free);
  // Repeats steady values, so that any stretch of the trace has them.
  void Checkpoint();

 private:
  struct Pool {
    int64_t time_ns = 0;
    int64_t bytes = 0;
  };
  struct Device {
    std::map<uint64_t, Pool> pools;  // By address; the graphs' has none.
    int64_t bytes = 0;
    int64_t written_ns = 0;
  };

  void Resize(uint16_t device, Pool& pool, int64_t time_ns, int64_t bytes);
  void Write(uint16_t device, int64_t time_ns);

  ProcessScope& scope_;
  std::map<uint16_t, Device> devices_;
};

}  // namespace wg::record
