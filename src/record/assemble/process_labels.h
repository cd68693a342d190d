#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "record/assemble/process_scope.h"
#include "record/feed.h"
#include "wire/stack_records.h"

namespace wg::record {

// The rows that say who a process is: itself, its threads, its streams, its capture and detail
// windows, and the stretches in which it could not be seen. They stay open while they can change.
class ProcessLabels {
 public:
  explicit ProcessLabels(ProcessScope& scope);

  void OnStart(const ProcessStart& start);
  void OnIdentity(const wire::Identity& identity, std::string_view visible_devices);
  // A process whose launcher set no rank has that of its largest communicator.
  void OnCommunicator(int32_t size, int32_t member);
  void OnThreadName(uint32_t thread, std::string_view name, bool is_explicit);
  void OnThreadEnd(uint32_t thread);
  void OnStreamName(uint32_t stream, std::string_view name);
  void OnWindow(const wire::Window& window);
  void OnDetail(const wire::Detail& detail);
  void OnUnobserved(const wire::Unobserved& change);

  void Checkpoint();
  void Finish(wire::Ending ending);

 private:
  struct Label {
    std::string name;
    bool is_explicit = false;
    int64_t ended_ns = 0;
    uint64_t key = 0;
  };

  store::ThreadRow ThreadRowOf(uint32_t thread, const Label& label) const;
  void CloseWindow(int64_t time_ns);
  void CloseDetail(int64_t time_ns);
  void CloseUnobserved(int64_t time_ns);

  ProcessScope& scope_;
  ProcessStart start_;
  std::string visible_devices_;
  int32_t rank_is_of_ranks_ = 1;  // The size of the communicator that gave the rank.
  store::ProcessRow row_;
  uint64_t key_ = 0;
  std::map<uint32_t, Label> threads_;
  std::map<uint32_t, Label> streams_;
  store::WindowRow window_;
  uint64_t window_key_ = 0;
  store::DetailRow detail_;
  uint64_t detail_key_ = 0;
  store::UnobservedRow unobserved_;
  uint64_t unobserved_key_ = 0;
};

}  // namespace wg::record
