// The ways into a process's CUDA work. The driver loads the probe from cuInit, through
// CUDA_INJECTION64_PATH; a program that starts recording later has the probe attach.
#pragma once

#include <memory>

#include "probe/session.h"

namespace wg::probe::cuda {

struct Subscription;

// As CUPTI starts, it waits for the GPU's work in flight. So make this before the session,
// whose trace would show that time as idle.
class Attachment {
 public:
  explicit Attachment(int64_t longest_wait_ns);
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment();

  void HandTo(Session& session);

 private:
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace wg::probe::cuda
