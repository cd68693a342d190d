#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "nvidia/cupti.h"
#include "probe/cuda/activity_decoder.h"
#include "probe/session.h"

namespace wg::probe::cuda {

// The buffers that CUPTI fills with activity records.
//
// CUPTI keeps a buffer for as long as one record in it is unfinished, which on a busy or hung GPU
// is always, and a forced flush would lose that record's times. So finished records are also read
// straight out of the buffers that it still holds. Each record is sent exactly once.
class ActivityBuffers {
 public:
  static constexpr size_t kBufferBytes = 4 << 20;

  ActivityBuffers(Session& session, const nvidia::Cupti& cupti, const LoadedKernels& kernels);

  // All zeros. Null past the limit, and then CUPTI drops records and counts them.
  uint8_t* Lend();
  // Only queues it: launches wait for CUPTI while CUPTI waits for this.
  void TakeBack(uint8_t* bytes, size_t valid_bytes);

  // For when CUPTI will ask for no more. Until it is finalised, a slow launch may still write to
  // one that was taken from it by force, so then their addresses stay valid.
  void FreeIdle(bool finalised);

  // These two are for the service thread.
  void SendReturned();
  // For after a flush that began at `flush_ticks`: CUPTI has done with all that ended before then.
  void SendFinished(uint64_t flush_ticks);

 private:
  struct Buffer {
    uint8_t* bytes = nullptr;
    size_t valid_bytes = 0;  // Once it is back.
    CUpti_Activity* last_seen = nullptr;
    std::vector<CUpti_Activity*> unfinished;  // Up to `last_seen`.
  };

  std::unique_ptr<Buffer> NewBuffer(bool touch);
  void Recycle(std::unique_ptr<Buffer> buffer);
  CUpti_Activity* Next(Buffer& buffer, size_t valid_bytes) const;

  Session& session_;
  decltype(&cuptiActivityGetNextRecord) next_record_;
  const ActivityDecoder decoder_;
  const uint64_t start_ticks_;
  // Lend runs inside the program's launches, so this is never held while records are read.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Buffer>> idle_;
  std::vector<std::unique_ptr<Buffer>> lent_;
  std::vector<std::unique_ptr<Buffer>> returned_;
};

}  // namespace wg::probe::cuda
