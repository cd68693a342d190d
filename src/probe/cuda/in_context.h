#pragma once

#include "os/library.h"

namespace wg::probe::cuda {

// Makes a context current for a while, on a thread that may have another, or none.
class InContext {
 public:
  explicit InContext(void* context) {
    int (*push)(void*) = nullptr;
    const auto driver = os::Library::Load("libcuda.so.1");
    if (driver && driver->Bind("cuCtxPushCurrent_v2", push) && push(context) == 0) {
      driver->Bind("cuCtxPopCurrent_v2", pop_);
    }
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    void* popped = nullptr;
    if (pop_ != nullptr) pop_(&popped);
  }

 private:
  int (*pop_)(void**) = nullptr;
};

}  // namespace wg::probe::cuda
