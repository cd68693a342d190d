#include "probe/stacks/memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <span>

#include "os/descriptor.h"

namespace wg::probe::stacks {
namespace {

// Asking each time would double the system calls.
pid_t own_pid = getpid();
std::atomic<bool> uses_pipes = false;

[[gnu::constructor]] void FollowForks() {
  pthread_atfork(nullptr, nullptr, [] { own_pid = getpid(); });
}

// A write from a bad address fails. The pipe lasts only for this call, since the probe keeps no
// descriptor. libc's write would not do: a sanitizer checks what is passed to that.
bool ReadThroughPipe(std::span<const iovec> from, char* to) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return false;
  const os::Descriptor reader(ends[0]), writer(ends[1]);
  for (const iovec& piece : from) {
    for (size_t done = 0; done < piece.iov_len;) {
      const long moved = syscall(SYS_write, writer.number(),
                                 static_cast<char*>(piece.iov_base) + done, piece.iov_len - done);
      if (moved <= 0 || read(reader.number(), to, moved) != moved) return false;
      done += moved;
      to += moved;
    }
  }
  return true;
}

bool ReadThroughKernel(std::span<const iovec> from, std::span<char> to) {
  if (!uses_pipes) {
    const iovec local{to.data(), to.size()};
    const ssize_t count = process_vm_readv(own_pid, &local, 1, from.data(), from.size(), 0);
    if (count >= 0 || (errno != ENOSYS && errno != EPERM && errno != EACCES))
      return count == std::ssize(to);
    uses_pipes = true;
  }
  return ReadThroughPipe(from, to.data());
}

}  // namespace

void CopyOnce(uint64_t address, void* to, size_t size) {
  const iovec from{reinterpret_cast<void*>(address), size};
  if (!ReadThroughKernel({&from, 1}, {static_cast<char*>(to), size})) std::memset(to, 0, size);
}

void Memory::ReadThroughPipes() { uses_pipes = true; }

void Memory::CopyChecked(uint64_t address, char* to, size_t size) {
  while (size > 0) {
    const size_t offset = address % kPageBytes;
    const size_t piece = std::min(size, kPageBytes - offset);
    std::memcpy(to, &PageAt(address - offset).bytes[offset], piece);
    address += piece;
    to += piece;
    size -= piece;
  }
}

const Memory::Page& Memory::PageAt(uint64_t address) {
  for (size_t i = used_pages_; i-- > 0;) {
    if (pages_[i].address == address) return pages_[i];
  }
  if (used_pages_ == kMaxPages) Refresh();
  if (used_pages_ == pages_.size()) pages_.emplace_back();
  Page& page = pages_[used_pages_++];
  page.address = address;
  const iovec from{reinterpret_cast<void*>(address), kPageBytes};
  if (!ReadThroughKernel({&from, 1}, page.bytes)) page.bytes.fill(0);
  return page;
}

void WatchedWords::Clear() {
  words_.clear();
  reads_.clear();
  offsets_.clear();
}

// The kernel's cost is by the piece, so words that lie near each other are read as one.
void WatchedWords::PlanReads() {
  constexpr uint64_t kNearBytes = 2048;
  std::ranges::sort(words_);
  size_t before = 0;
  for (const auto& [address, value] : words_) {
    const auto start = [&] { return reinterpret_cast<uint64_t>(reads_.back().iov_base); };
    if (reads_.empty() || address - start() > reads_.back().iov_len + kNearBytes) {
      if (!reads_.empty()) before += reads_.back().iov_len;
      reads_.push_back({reinterpret_cast<void*>(address), 0});
    }
    offsets_.push_back(before + address - start());
    reads_.back().iov_len = address - start() + sizeof(value);
  }
  copy_.resize(before + reads_.back().iov_len);
}

bool WatchedWords::Unchanged() {
  if (words_.empty()) return false;
  if (reads_.empty()) PlanReads();
  if (!ReadThroughKernel(reads_, copy_)) return false;
  for (size_t i = 0; i < words_.size(); ++i) {
    if (std::memcmp(&copy_[offsets_[i]], &words_[i].second, sizeof(uint64_t)) != 0) return false;
  }
  return true;
}

}  // namespace wg::probe::stacks
