#include "team/storage/shared_flush.h"

namespace wg::team {

int SharedFlush::Await() {
  std::unique_lock lock(mutex_);
  if (!next_result_) next_result_ = std::make_shared<std::optional<int>>();
  const std::shared_ptr<std::optional<int>> result = next_result_;
  ended_.wait(lock, [&] { return result->has_value() || !flushing_; });
  if (const std::optional<int> known = *result) return *known;

  next_result_.reset();
  flushing_ = true;
  lock.unlock();
  const int error = flush_();
  lock.lock();
  flushing_ = false;
  *result = error;
  ended_.notify_all();
  return error;
}

}  // namespace wg::team
