#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <variant>
#include <vector>

#include "probe/backend.h"
#include "probe/opencl/dispatch.h"
#include "probe/session.h"

namespace wg::probe::opencl {

// A command's record, with `work` still to be filled in.
using Result = std::variant<wire::Kernel, wire::Copy, wire::Memset>;

struct Command {
  cl_event event;    // We hold one reference.
  const char* name;  // Of the kernel, else of the call. It is never freed.
  uint64_t enter_ticks;
  uint64_t exit_ticks;
  wire::Work work;
  bool in_order;
  Result result;
};

// The commands whose times have not been read yet. Their events are polled: callbacks would change
// how some drivers submit work, and may not have run by the time that clFinish returns.
class Commands final : public Backend {
 public:
  // The session's own. The child of a fork starts with none, and leaves its parent's alone.
  static Commands& Of(Session& session);
  // Null if nothing has been enqueued in this session.
  static Commands* Current();

  explicit Commands(Session& session) : session_(session) {}

  void Add(const Command& command);
  void Collect(bool exiting) override;
  void AwaitWork(int64_t deadline_ns) override;
  void Detach() override;

  // Lets go of every finished command, so that the program's next call finds queues and contexts as
  // it would without us. Returns whether `event` is still held.
  bool Settle(cl_event event = nullptr);
  // After a call that may have waited. Once exit has begun, nobody else collects.
  void SettleIfExiting() {
    if (session_.exiting()) Settle();
  }

 private:
  static constexpr size_t kBatch = 512;

  // Retires what has ended. `then` may look at what is still waiting.
  void Gather(int64_t patience_ns, const std::function<void()>& then = [] {});
  void Sweep();
  bool Retire(Command& command);
  void Send(Command& command);

  Session& session_;
  std::mutex incoming_mutex_;
  std::vector<Command> incoming_;
  std::atomic<size_t> next_gather_at_ = kBatch;
  // Whoever sets it may touch what follows. Not a mutex: the driver runs the program's callbacks
  // under its own locks and inside our calls to it, so nobody may wait for this without bound.
  std::atomic<bool> gathering_ = false;
  std::vector<Command> taken_;
  std::map<uint32_t, std::deque<Command>> waiting_;  // By queue.
};

}  // namespace wg::probe::opencl
