// Follows a growing file, for a reader that wants only its recent events. Each byte is read once,
// and the list of chunks stays as short as the time that is kept. Texts are never forgotten.
#pragma once

#include <cstdint>
#include <memory>

#include "store/trace.h"

namespace wg::store {

class TraceLoader;

class TraceTail {
 public:
  // The file must hold at least its header. This and Update throw as Trace::Open does.
  explicit TraceTail(os::File file);
  TraceTail(const TraceTail&) = delete;
  TraceTail& operator=(const TraceTail&) = delete;
  ~TraceTail();

  // Takes in the chunks that have been written since.
  void Update();
  // Drops the chunks whose events all ended before then. Definitions and open rows stay.
  void ForgetBefore(int64_t time_ns);

  // It has no headers().
  const Trace& trace() const { return trace_; }

 private:
  Trace trace_;
  std::unique_ptr<TraceLoader> loader_;
};

}  // namespace wg::store
