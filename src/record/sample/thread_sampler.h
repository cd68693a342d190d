#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "os/process_info.h"
#include "record/assemble/assembler.h"
#include "record/collector.h"

namespace wg::record {

// Samples the name, CPU use and major page faults of every thread of the recorded processes, from
// /proc.
class ThreadSampler {
 public:
  // With a period of 0 it does nothing.
  ThreadSampler(Assembler& assembler, int64_t period_ns)
      : assembler_(assembler), period_ns_(period_ns) {}

  void Poll(const std::list<Collector::Process>& processes, bool capturing);

 private:
  using Id = std::pair<uint32_t, pid_t>;  // Process and thread.
  struct Thread {
    int64_t time_ns = 0;
    int64_t cpu_ns = 0;
    int64_t major_faults = 0;
    bool had_faults = false;  // In the last period.
    double percent = 0;       // As last written.
    uint64_t round = 0;
    std::string system_name;
    std::string name;  // The same without a title's arguments.
  };

  void Sample(const Collector::Process& process, pid_t thread);
  void Write(const Id& id, Thread& thread, double percent);
  void WriteFaults(const Id& id, Thread& thread, int64_t faults);

  Assembler& assembler_;
  int64_t period_ns_;
  int64_t due_ns_ = 0;
  uint64_t round_ = 0;
  bool was_capturing_ = false;
  std::map<Id, Thread> threads_;
};

}  // namespace wg::record
