// What rocprofv3 recorded of one process, whichever of its formats that came in. Work names its GPU
// and its kernel by ids that may be described later, so it waits until Finish.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>

#include "import/assembler.h"
#include "store/spool.h"

namespace wg::import::rocprof {

using store::kNull;

// A CPU or a GPU.
struct Agent {
  bool is_gpu = true;
  int64_t number = kNull;  // Among the host's GPUs.
  std::string_view name;
  std::string_view uuid;
  int64_t compute_units = kNull;
  int64_t wave_size = kNull;
  int64_t waves_per_unit = kNull;
  int64_t lds_kib = kNull;
  int64_t clock_mhz = kNull;
};

struct KernelSymbol {
  std::string_view name;
  int64_t vector_registers = kNull;
  int64_t accumulation_registers = kNull;
};

// What every record has.
struct Span {
  int64_t start_ns = kNull;
  int64_t end_ns = kNull;
  int64_t thread = kNull;
  int64_t correlation = kNull;
};

struct Dispatch {
  Span span;
  int64_t kernel = kNull;  // Its symbol's id, unless `symbol` is given.
  KernelSymbol symbol;
  int64_t agent = kNull;
  int64_t queue = kNull;
  int64_t stream = kNull;
  std::array<int64_t, 3> grid{kNull, kNull, kNull};  // In work-items.
  std::array<int64_t, 3> workgroup{kNull, kNull, kNull};
  int64_t lds_bytes = kNull;
  int64_t scratch_bytes = kNull;
};

struct Copy {
  Span span;
  std::string_view operation;  // Such as MEMORY_COPY_HOST_TO_DEVICE.
  int64_t source_agent = kNull;
  int64_t destination_agent = kNull;
  int64_t stream = kNull;
  int64_t bytes = kNull;
};

struct Allocation {
  Span span;
  bool frees = false;
  int64_t agent = kNull;
  int64_t address = kNull;
  int64_t bytes = kNull;
};

// An address is written in decimal, or in hexadecimal after "0x".
int64_t AddressIn(std::string_view text);

// Texts must come from Assembler::Keep, except those of AddRegion.
class Records {
 public:
  // `key` is the roster's for the process. Call Assembler::JoinWithinProcesses first.
  Records(Assembler& assembler, int64_t key);

  store::ProcessRow& process() { return assembler_.roster().processes[key_]; }
  std::map<int64_t, Agent> agents;
  std::map<int64_t, KernelSymbol> symbols;

  // An API call or a ROCTX range. `domain` is such as HIP_RUNTIME_API.
  void AddRegion(std::string_view domain, std::string_view name, const Span& span);
  void Add(const Dispatch& dispatch);
  void Add(const Copy& copy);
  void Add(const Allocation& allocation) { allocations_.Add(allocation); }
  void Finish();

 private:
  // Null for a CPU.
  int64_t DeviceOf(int64_t agent);
  int64_t StreamOf(int64_t stream, int64_t queue) const;
  void Write(const Dispatch& dispatch);
  void Write(const Copy& copy);
  void Write(const Allocation& allocation);

  Assembler& assembler_;
  int64_t key_;
  store::Spool<Dispatch> dispatches_;
  store::Spool<Copy> copies_;
  store::Spool<Allocation> allocations_;
  std::map<int64_t, int64_t> devices_;  // By agent.
  int64_t first_queue_ = kNull;
  bool has_streams_ = false;
  bool has_queues_ = false;  // More than one.
};

}  // namespace wg::import::rocprof
