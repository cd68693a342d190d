// Decides when a plain trace records stacks and operators. On every launch they would slow a
// launch-bound program by a third. But programs repeat themselves, so a window opens when the
// program launches kernels in an order that is new, and closes once its stacks repeat: that is one
// whole step. Now and then another opens, in case only the shapes or the callers have changed.
#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "probe/stacks/hash.h"

namespace wg::probe::stacks {

// A thread's latest launches.
struct LaunchTrail {
  uint64_t kernel = 0;
  uint16_t pair = 0;       // A hash of that kernel and the one before it.
  uint16_t uncounted = 0;  // Threads report their calls in batches, so that they share no counter.
};

class DetailWindows {
 public:
  // `on_change` is called under a lock. Once a run has settled, a window that nothing new calls for
  // comes no sooner than `least_rest_ns` after the last.
  explicit DetailWindows(std::function<void(bool open)> on_change, int64_t least_rest_ns = 0)
      : on_change_(std::move(on_change)), least_rest_ns_(least_rest_ns) {}

  bool is_open() const { return open_.load(std::memory_order_relaxed); }

  // For every call, before it is made. `kernel` stands for what it launches; 0 if nothing. Returns
  // whether a window is open, and then OnDetailedCall must follow.
  bool BeforeCall(LaunchTrail& trail, uint64_t kernel) {
    if (kernel != 0) trail.pair = Mix(Mix(0, std::exchange(trail.kernel, kernel)), kernel) >> 48;
    if (is_open()) [[unlikely]]
      return true;
    if (IsKnown(trail.pair) && ++trail.uncounted < kBatch) [[likely]]
      return false;
    return Consider(trail);
  }
  // `key` stands for the call's stack and kernel. It is 0 where a repeat does not mean that the
  // program has come round, as in a backward pass, whose calls all have one line.
  void OnDetailedCall(const LaunchTrail& trail, uint64_t key);
  // A window closes if the program goes on for long without the GPU.
  void OnOperator() {
    if (operators_since_call_.fetch_add(1, std::memory_order_relaxed) == kMostIdleOperators)
      CloseUnlessHeld();
  }
  // A window that opened after a forward pass had begun stays open for the next whole one.
  void OnNumberedOperator(int64_t sequence, bool is_forward) {
    if (sequence >= first_forward_.load(std::memory_order_relaxed)) return;
    if (is_forward) first_forward_ = sequence;
    if (!is_forward) missed_forward_ = true;
  }
  // While a graph is captured: all its launches take their names from this one time.
  void Hold(bool held);
  void OpenNow();
  void CloseUnlessHeld();

 private:
  static constexpr uint16_t kBatch = 64;
  static constexpr int64_t kMostIdleOperators = 20'000;
  static constexpr int64_t kMostCredit = 50'000;

  bool IsKnown(uint16_t pair) const {
    return (known_[pair / 64].load(std::memory_order_relaxed) >> pair % 64 & 1) != 0;
  }
  void Learn(uint16_t pair) { known_[pair / 64] |= uint64_t{1} << pair % 64; }
  bool Consider(LaunchTrail& trail);
  void Open();
  void Close();

  std::atomic<bool> open_ = false;
  std::array<std::atomic<uint64_t>, 1024> known_{};  // The pairs that a window has recorded.
  alignas(64) std::atomic<int64_t> operators_since_call_ = 0;
  std::atomic<int64_t> first_forward_ = INT64_MAX;
  std::atomic<bool> missed_forward_ = false;

  // The rest is under the mutex, and counts in calls.
  std::mutex mutex_;
  std::function<void(bool)> on_change_;
  const int64_t least_rest_ns_;
  int64_t closed_ns_ = 0;
  int64_t calls_ = 0;
  double credit_ = kMostCredit;
  int64_t holds_ = 0;
  int64_t opened_at_ = 0, open_until_ = 0, repeats_ = 0;
  bool began_anew_ = false;
  tsl::robin_set<uint64_t> keys_;
  tsl::robin_map<uint16_t, int64_t> openers_;  // When each pair last opened a window.
  int64_t longest_ = 0;                        // Window, since the last one that was due.
  int64_t due_at_ = 0;
  int64_t spacing_ = 2;
};

}  // namespace wg::probe::stacks
