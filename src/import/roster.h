// The run, processes, threads and devices of an imported trace. Sources describe far more of them
// than they use (every process of the machine, every GPU), so only the used ones become rows.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "store/row_sink.h"

namespace wg::import {

class Roster {
 public:
  // What the source says, in any order, with texts from Assembler::Keep. A process goes by any
  // number that the importer chooses.
  store::RunRow run;
  int64_t wall_at_zero_ns = store::kNull;
  int64_t rank = store::kNull;  // For each process that has none of its own.
  store::Text device_api;
  std::map<int64_t, store::ProcessRow> processes;
  std::map<std::pair<int64_t, int64_t>, store::Text> thread_names;
  std::map<int64_t, store::DeviceRow> devices;
  // A file that was merged from several has a part for each. This gives their ranks.
  std::map<int64_t, int64_t> ranks_of_parts;

  // Each ignores nulls.
  void UseThread(int64_t part, int64_t process, int64_t thread, bool makes_call);
  // Returns what stands for the device until NumberOfDevice: each part has devices of its own.
  int64_t UseDevice(int64_t part, int64_t device);
  void UseTime(int64_t time_ns);
  // For rows that must have a process, even if the source names none.
  void UseMainProcess() { needs_main_ = true; }
  // Notes a row that went into the trace as it was.
  void Reserve(store::TableId table, const void* row);

  void WriteDefinitions(store::RowSink& sink);
  // Last, when all times are known.
  void WriteRun(store::RowSink& sink);

  // After WriteDefinitions: a process's number in the trace. Null stands for the one with the most
  // calls in that part.
  int64_t NumberOf(int64_t process, int64_t part = store::kNull) const;
  bool Uses(int64_t process) const {
    return process == store::kNull ? !used_processes_.empty() : used_processes_.contains(process);
  }
  int64_t NumberOfDevice(int64_t device) const;
  // Null unless exactly one device is used.
  int64_t OnlyDevice() const;
  bool has_own_run() const { return has_own_run_; }

 private:
  struct Use {
    std::pair<int64_t, int64_t> calls_and_rows;
    std::set<int64_t> threads;
    int64_t number = store::kNull;
    int64_t part = store::kNull;
  };

  void NumberDevicesOfParts();
  void WriteProcesses(store::RowSink& sink);

  std::map<int64_t, Use> used_processes_;
  std::set<int64_t> used_devices_;
  std::set<int64_t> reserved_processes_;
  std::set<int64_t> reserved_devices_;
  std::map<std::pair<int64_t, int64_t>, int64_t> stand_ins_;  // By part and device.
  std::map<int64_t, int64_t> numbers_of_stand_ins_;
  std::map<int64_t, const Use*> main_processes_;  // By part, and under null for the whole file.
  bool needs_main_ = false;
  bool has_own_run_ = false;
};

}  // namespace wg::import
