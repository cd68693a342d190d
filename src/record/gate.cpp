#include "record/gate.h"

namespace wg::record {

Gate::Gate(const Options& options, RunScope& run) : run_(run), duration_ns_(options.duration_ns) {
  run_.gate_open_until_ns = 0;
  if (options.delay_ns != 0) {
    change_at_ns_ = run_.clock.start_ns() + options.delay_ns;
  } else if (!options.paused) {
    Set(true);
  }
}

void Gate::Update() {
  if (change_at_ns_ != 0 && run_.clock.now_ns() >= change_at_ns_) Toggle();
}

void Gate::Set(bool to_open) {
  if (to_open == open()) return;
  ++counter_;
  const int64_t now_ns = run_.clock.now_ns();
  change_at_ns_ = to_open && duration_ns_ != 0 ? now_ns + duration_ns_ : 0;
  run_.gate_open_until_ns = to_open ? store::kMaxTimeNs : now_ns;
  if (!run_.settings.gate_moves) return;
  if (to_open) {
    window_ = {.start_ns = now_ns};
    run_.sink.AddOpen(window_, key_);
  } else {
    window_.end_ns = now_ns;
    run_.sink.AddFinal(window_, std::exchange(key_, 0));
  }
}

}  // namespace wg::record
