#pragma once

#include <cstdint>

namespace wg::probe {

// An API whose device work finishes in the background: CUDA or OpenCL.
class Backend {
 public:
  virtual ~Backend() = default;

  // Sends the results of all work that has finished, and waits for none. It runs on the service
  // thread every 100 ms and before the process ends; `exiting` is true once exit() has begun.
  virtual void Collect(bool exiting) = 0;

  // Runs on the service thread soon after Session::Wake, unless the process is exiting.
  virtual void OnWake() {}

  // Runs before capture goes on and after it goes off, on any thread.
  virtual void OnCapture(bool /*on*/) {}

  // These run in turn when a recording ends before the program does, on the thread that ends it.
  // The second waits for the work that has been launched so far, and the third lets go of the
  // runtime.
  virtual void OnEnding() {}
  virtual void AwaitWork(int64_t /*deadline_ns*/) {}
  virtual void Detach() {}
};

}  // namespace wg::probe
