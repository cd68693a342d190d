#include "analysis/timeline/arena.h"

#include <cstring>

#include "os/mapped_file.h"

namespace wg::analysis::timeline {
namespace {

constexpr size_t kHeapSlabBytes = 256 << 10;
constexpr size_t kFileSlabBytes = 64 << 20;

}  // namespace

void Arena::StartSlab() {
  if (memory_left_ >= kHeapSlabBytes) {
    memory_left_ -= room_ = kHeapSlabBytes;
    slabs_.emplace_back(new char[room_], std::default_delete<char[]>());
  } else {
    if (file_) {
      unwritten_.append(room_, '\0');
    } else {
      file_ = os::File::CreateTemporary("the timeline's index in $TMPDIR");
      next_to_map_ = slabs_.size();
    }
    room_ = kFileSlabBytes;
    slabs_.push_back(os::MapForReading(*file_, mapped_bytes_, room_));
    mapped_bytes_ += room_;
  }
  next_ = slabs_.back().get();
}

const char* Arena::Append(std::string_view bytes) {
  if (room_ < bytes.size() + kSlackBytes) StartSlab();
  if (!file_) {
    std::memcpy(const_cast<char*>(next_), bytes.data(), bytes.size());
  } else if (unwritten_.append(bytes).size() >= kHeapSlabBytes) {
    file_->Write(unwritten_);
    unwritten_.clear();
  }
  room_ -= bytes.size();
  return std::exchange(next_, next_ + bytes.size());
}

void Arena::Flush() {
  if (!file_) return;
  Append(std::string(kSlackBytes, '\0'));  // A read past the end of the file would be a fault.
  file_->Write(unwritten_);
  unwritten_.clear();
  for (; next_to_map_ + 1 < slabs_.size(); ++next_to_map_) {
    os::MapPagesNow(slabs_[next_to_map_].get(), kFileSlabBytes);
  }
}

}  // namespace wg::analysis::timeline
