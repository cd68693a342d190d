// Reads this process's memory. What belongs to the calling thread is read directly. What another
// thread may free at any moment is read through the kernel, which fails where we would crash.
#pragma once

#include <sys/uio.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

namespace wg::probe::stacks {

class Memory {
 public:
  enum Access { kDirect, kChecked };
  explicit Memory(Access access) : checked_(access == kChecked) {}

  // Checked reads use process_vm_readv, or a pipe if that call is refused. This is for a process
  // that would be killed for trying the call, and must come before the first of them.
  static void ReadThroughPipes();

  bool checked() const { return checked_; }

  // A read that fails gives zeros.
  void Copy(uint64_t address, void* to, size_t size) {
    if (checked_) [[unlikely]] {
      CopyChecked(address, static_cast<char*>(to), size);
    } else {
      std::memcpy(to, reinterpret_cast<const void*>(address), size);
    }
  }
  template <class Value = uint64_t>
  Value Read(uint64_t address) {
    Value value;
    Copy(address, &value, sizeof(value));
    return value;
  }

  // Checked reads see each page as it was when first read, until this is called.
  void Refresh() { used_pages_ = 0; }

 private:
  static constexpr size_t kPageBytes = 4096;  // A larger page is read in parts.
  static constexpr size_t kMaxPages = 64;

  struct Page {
    uint64_t address;
    std::array<char, kPageBytes> bytes;
  };

  void CopyChecked(uint64_t address, char* to, size_t size);
  const Page& PageAt(uint64_t address);

  bool checked_;
  std::deque<Page> pages_;
  size_t used_pages_ = 0;
};

// A checked read that keeps no copy of the page. Zeros if it fails.
void CopyOnce(uint64_t address, void* to, size_t size);
template <class Value>
Value ReadOnce(uint64_t address) {
  Value value;
  CopyOnce(address, &value, sizeof(value));
  return value;
}

// Some words of memory, and one system call to learn whether they still hold what they did.
class WatchedWords {
 public:
  void Clear();
  void Add(uint64_t address, uint64_t value) { words_.emplace_back(address, value); }
  // False if there are none.
  bool Unchanged();

 private:
  void PlanReads();

  std::vector<std::pair<uint64_t, uint64_t>> words_;
  std::vector<iovec> reads_;
  std::vector<size_t> offsets_;  // Of each word in `copy_`.
  std::vector<char> copy_;
};

}  // namespace wg::probe::stacks
