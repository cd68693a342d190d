// The ways into a process's CUDA work. The driver loads the probe from cuInit, through
// CUDA_INJECTION64_PATH; a program that starts recording later has the probe attach.
#pragma once

#include <memory>

#include "probe/session.h"

namespace wg::probe::cuda {

struct Subscription;

// Making one waits for the GPU's work in flight, as CUPTI must. So make it before the session,
// whose trace would show that time as idle.
class Attachment {
 public:
  Attachment();
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  // Lets go of CUPTI again, unless a session has taken over.
  ~Attachment();

  void HandTo(Session& session);

 private:
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace wg::probe::cuda
