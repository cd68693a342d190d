#include "probe/capture.h"

#include "probe/session.h"

namespace wg::probe {

Capture::Capture(Session& session, const std::atomic<uint32_t>& gate)
    : session_(session),
      gate_(gate),
      seen_gate_(gate.load()),
      wanted_(session.settings().trigger == wire::Trigger::kNone && !session.began_late()) {
  window_ = wanted_ ? seen_gate_ & 1 : 0;
}

void Capture::OnSetUp() {
  if (session_.settings().trigger != wire::Trigger::kNone) return;
  const std::lock_guard lock(mutex_);
  // Turning a back end on takes milliseconds, which would count as the program's.
  if ((gate_ & 1) != 0) {
    for (Backend* backend : backends_) backend->OnCapture(true);
  }
  Want(true);
}

bool Capture::StartByTrigger() {
  const std::lock_guard lock(mutex_);
  if (wanted_) return false;
  const wire::Settings& settings = session_.settings();
  const uint64_t earlier = triggers_++;
  if (earlier < settings.trigger_skip) return false;
  if (settings.trigger_count != 0 && earlier - settings.trigger_skip >= settings.trigger_count) {
    return false;
  }
  Want(true);
  return true;
}

void Capture::Start() {
  if (session_.settings().trigger == wire::Trigger::kProfilerApi) {
    StartByTrigger();
    return;
  }
  const std::lock_guard lock(mutex_);
  Want(true);
}

void Capture::Stop() {
  const std::lock_guard lock(mutex_);
  Want(false);
}

bool Capture::awaits_profiler_start() const {
  const wire::Settings& settings = session_.settings();
  return settings.trigger == wire::Trigger::kProfilerApi &&
         (settings.trigger_count == 0 ||
          triggers_ < settings.trigger_skip + settings.trigger_count);
}

void Capture::AddBackend(Backend& backend) {
  const std::lock_guard lock(mutex_);
  backends_.push_back(&backend);
  if (on()) backend.OnCapture(true);
}

void Capture::Want(bool on) {
  if (on == wanted_ || (on && session_.ended())) return;
  wanted_ = on;
  session_.Definitions()->Write(wire::Window{.on = on, .ticks = session_.Ticks()});
  Apply();
}

void Capture::Apply() {
  const uint32_t gate = gate_.load();
  const bool gate_moved = seen_gate_.exchange(gate) != gate;
  const bool next = wanted_ && (gate & 1) != 0;
  if (next == on()) {
    if (gate_moved && wanted_) window_ += 2;  // A whole window, or a whole pause, went by unseen.
    return;
  }
  if (!next) ++window_;
  for (Backend* backend : backends_) backend->OnCapture(next);
  if (next) ++window_;
}

}  // namespace wg::probe
