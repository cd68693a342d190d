#include "team/accounts/throttle.h"

#include "net/message.h"

namespace wg::team {

void Throttle::Attempt(const std::string& name, int64_t now_ms) {
  constexpr size_t kMostNames = 100'000;
  const std::lock_guard lock(mutex_);
  while (!oldest_first_.empty() &&
         (oldest_first_.front()->second.end_ms <= now_ms || windows_.size() > kMostNames)) {
    windows_.erase(oldest_first_.front());
    oldest_first_.pop_front();
  }
  const auto [place, is_new] = windows_.try_emplace(name, Window{now_ms + window_ms_, 0});
  if (is_new) oldest_first_.push_back(place);
  Window& window = place->second;
  if (window.attempts >= attempts_) {
    const int64_t seconds = (window.end_ms - now_ms + 999) / 1000;
    net::HttpError error(429, "too many attempts. Try again in {} seconds.", seconds);
    error.headers.emplace_back("Retry-After", std::to_string(seconds));
    throw net::HttpError(error);
  }
  ++window.attempts;
}

void Throttle::Forgive(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto place = windows_.find(name);
  if (place != windows_.end() && place->second.attempts > 0) --place->second.attempts;
}

}  // namespace wg::team
