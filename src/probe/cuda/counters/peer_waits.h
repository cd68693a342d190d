// Keeps measuring from hanging a program whose GPU work waits for a peer: another stream, process
// or GPU, or the host. CUPTI waits for the whole context when a measurement begins and ends, holds
// all other launches meanwhile, and cannot be interrupted. So it is called only once the context
// has been seen idle. Any thread may call this.
#pragma once

#include <cupti.h>

#include <atomic>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "probe/session.h"

namespace wg::probe::cuda {

class PeerWaits {
 public:
  explicit PeerWaits(Session& session) : session_(session) {}

  // Whether that driver call, which launches no kernel of its own, can hold a stream up for a peer.
  static bool CanWait(std::string_view call);
  void OnWaitingCall() { possible_ = !assumed_absent_; }
  void OnModuleLoaded(const CUpti_ModuleResourceData& module);
  // At the start of each launch. Whether its kernel polls memory, and so may be waiting.
  bool OnLaunch(const CUpti_CallbackData& call);

  // These two give up after a few seconds, if any work of the process can be waiting for a peer.
  // They then say that `subject`, a kernel's symbol or a range's name, was not measured, unless it
  // is empty.
  bool AwaitIdle(void* context, const std::string& subject);
  bool Lock(std::shared_timed_mutex& launches, const std::string& subject);

 private:
  void GiveUp(const std::string& subject);

  Session& session_;
  const bool assumed_absent_ = session_.settings().plan.assume_no_peers;
  std::atomic<bool> possible_ = false;
  std::mutex mutex_;
  std::set<void*> loaded_;
  std::unordered_map<std::string, bool> polls_;  // By symbol.
  std::set<std::string> given_up_;
  bool stuck_ = false;  // The last wait was in vain.
};

}  // namespace wg::probe::cuda
