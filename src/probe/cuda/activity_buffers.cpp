#include "probe/cuda/activity_buffers.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace wg::probe::cuda {
namespace {

// CUPTI takes a buffer for each launching thread. Pages that it does not write to cost nothing.
constexpr size_t kMaxLent = 1024;
constexpr size_t kMaxIdle = 6;
constexpr size_t kTouchedAtStart = 4;  // What a million records a second keep in use.
// No record is longer, so looking this far from the end never reads past it.
constexpr size_t kSlackBytes = 4096;

}  // namespace

ActivityBuffers::ActivityBuffers(Session& session, const nvidia::Cupti& cupti,
                                 const LoadedKernels& kernels)
    : session_(session),
      next_record_(cupti.ActivityGetNextRecord),
      decoder_(cupti.ApiVersion(), kernels),
      start_ticks_(session.Ticks()) {
  for (size_t i = 0; i < kTouchedAtStart; ++i) {
    if (auto buffer = NewBuffer(true)) idle_.push_back(std::move(buffer));
  }
}

std::unique_ptr<ActivityBuffers::Buffer> ActivityBuffers::NewBuffer(bool touch) {
  void* bytes = mmap(nullptr, kBufferBytes + kSlackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | (touch ? MAP_POPULATE : 0), -1, 0);
  if (bytes == MAP_FAILED) return nullptr;
  auto buffer = std::make_unique<Buffer>();
  buffer->bytes = static_cast<uint8_t*>(bytes);
  return buffer;
}

uint8_t* ActivityBuffers::Lend() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) {
    auto buffer = lent_.size() + returned_.size() < kMaxLent ? NewBuffer(false) : nullptr;
    if (buffer == nullptr) return nullptr;
    idle_.push_back(std::move(buffer));
  }
  lent_.push_back(std::move(idle_.back()));
  idle_.pop_back();
  return lent_.back()->bytes;
}

void ActivityBuffers::TakeBack(uint8_t* bytes, size_t valid_bytes) {
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(lent_, bytes, &Buffer::bytes);
    if (found == lent_.end()) return;
    (*found)->valid_bytes = std::min(valid_bytes, kBufferBytes);
    returned_.push_back(std::move(*found));
    lent_.erase(found);
  }
  session_.Wake();
}

void ActivityBuffers::SendReturned() {
  std::unique_lock lock(mutex_);
  auto returned = std::exchange(returned_, {});
  lock.unlock();
  for (auto& buffer : returned) {
    const LockedLane results = session_.Results();
    for (const CUpti_Activity* record : buffer->unfinished) decoder_.Send(record, *results);
    while (const CUpti_Activity* record = Next(*buffer, buffer->valid_bytes))
      decoder_.Send(record, *results);
    Recycle(std::move(buffer));
  }
}

void ActivityBuffers::Recycle(std::unique_ptr<Buffer> buffer) {
  std::memset(buffer->bytes, 0, buffer->valid_bytes);
  *buffer = {.bytes = buffer->bytes};
  std::unique_lock lock(mutex_);
  if (idle_.size() < kMaxIdle || session_.ended()) return idle_.push_back(std::move(buffer));
  lock.unlock();
  munmap(buffer->bytes, kBufferBytes + kSlackBytes);
}

void ActivityBuffers::FreeIdle(bool finalised) {
  const std::lock_guard lock(mutex_);
  for (const auto& buffer : std::exchange(idle_, {})) {
    finalised ? munmap(buffer->bytes, kBufferBytes + kSlackBytes)
              : madvise(buffer->bytes, kBufferBytes + kSlackBytes, MADV_DONTNEED);
  }
}

void ActivityBuffers::SendFinished(uint64_t flush_ticks) {
  std::vector<Buffer*> held;
  {
    const std::lock_guard lock(mutex_);
    // One that comes back meanwhile stays as it is until this thread recycles it.
    for (const auto* list : {&returned_, &lent_}) {
      for (const auto& buffer : *list) held.push_back(buffer.get());
    }
  }
  const LockedLane results = session_.Results();
  const auto send_if_finished = [&](const CUpti_Activity* record) {
    if (!decoder_.EndedBetween(record, start_ticks_, flush_ticks)) return false;
    std::atomic_thread_fence(std::memory_order_acquire);  // Or Arm may read its fields earlier.
    decoder_.Send(record, *results);
    return true;
  };
  for (Buffer* buffer : held) {
    std::erase_if(buffer->unfinished, send_if_finished);
    while (CUpti_Activity* record = Next(*buffer, kBufferBytes)) {
      if (!send_if_finished(record)) buffer->unfinished.push_back(record);
    }
  }
}

// Only CUPTI knows how long each record is. The zeros after the last one read as no kind.
CUpti_Activity* ActivityBuffers::Next(Buffer& buffer, size_t valid_bytes) const {
  CUpti_Activity* record = buffer.last_seen;
  if (next_record_(buffer.bytes, valid_bytes, &record) != CUPTI_SUCCESS ||
      record->kind == CUPTI_ACTIVITY_KIND_INVALID) {
    return nullptr;
  }
  return buffer.last_seen = record;
}

}  // namespace wg::probe::cuda
