#include "record/gate.h"

namespace wg::record {

Gate::Gate(const Options& options, RunScope& run)
    : run_(run),
      writes_windows_(run.settings.gate_moves || options.joins_job()),
      duration_ns_(options.joins_job() ? 0 : options.duration_ns) {
  run_.gate_open_until_ns = 0;
  if (options.duty_percent > 0 && options.duty_percent < 100) {
    run_.duty = &duty_.emplace(options.duty_percent);
  }
  if (options.delay_ns != 0) {
    change_at_ns_ = run_.clock.start_ns() + options.delay_ns;
  } else if (!options.paused) {
    Set(true);
  }
}

void Gate::Update() {
  if (change_at_ns_ != 0 && run_.clock.now_ns() >= change_at_ns_) Toggle();
  Follow();
}

void Gate::Set(bool to_enable) {
  if (std::exchange(enabled_, to_enable) == to_enable) return;
  change_at_ns_ = to_enable && duration_ns_ != 0 ? run_.clock.now_ns() + duration_ns_ : 0;
  if (duty_) duty_->Interrupt();
  Follow();
}

void Gate::Finish() {
  Set(false);
  // A trace with no windows would say that all was observed.
  if (writes_windows_ && counter_ == 0) {
    run_.sink.Add(store::WindowRow{.start_ns = run_.clock.now_ns(), .end_ns = run_.clock.now_ns()});
  }
}

void Gate::Follow() {
  const int64_t now_ns = run_.clock.now_ns();
  const bool to_open = enabled_ && (!duty_ || duty_->Update(now_ns, run_.clock.wall_ns()));
  if (to_open == open()) return;
  ++counter_;
  run_.gate_open_until_ns = to_open ? store::kMaxTimeNs : now_ns;
  if (!writes_windows_) return;
  if (to_open) {
    window_ = {.start_ns = now_ns};
    run_.sink.AddOpen(window_, key_);
  } else {
    window_.end_ns = now_ns;
    run_.sink.AddFinal(window_, std::exchange(key_, 0));
  }
}

}  // namespace wg::record
