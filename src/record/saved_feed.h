// A feed in a file, which is how the CUDA path is tested without a GPU. It is no stable format.
#pragma once

#include <string_view>

#include "os/file.h"
#include "record/feed.h"

namespace wg::record {

// Passes a feed on, and keeps a copy.
class FeedSaver final : public Feed {
 public:
  FeedSaver(os::File file, Feed& next) : file_(std::move(file)), next_(next) {}

  void OnClock(const os::ClockReading& reading) override;
  void OnProcess(uint32_t process, const ProcessStart& start) override;
  void OnSlice(uint32_t process, const wire::Slice& slice) override;
  void OnDrained(uint32_t process, const RingState& state) override;
  void OnProcessEnd(uint32_t process, wire::Ending ending) override;

 private:
  os::File file_;
  Feed& next_;
};

// Throws store::Malformed.
void ReplayFeed(std::string_view saved, Feed& feed);

}  // namespace wg::record
