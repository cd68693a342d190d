#include "team/uploads/part_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "os/huge_pages.h"
#include "team/client/protocol.h"

namespace wg::team {
namespace {

constexpr size_t kPageBytes = upload::kPartBytes;
constexpr size_t kMostSparePages = 48;
constexpr size_t kMostPagesOfNoCrowd = 4;

// Only the aligned half of the mapping is ever touched.
std::shared_ptr<char> NewPage() {
  void* mapping =
      mmap(nullptr, 2 * kPageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  char* page = static_cast<char*>(mapping) + -reinterpret_cast<uintptr_t>(mapping) % kPageBytes;
  os::PreferHugePages(page, kPageBytes);
  return {page, [mapping](char*) { munmap(mapping, 2 * kPageBytes); }};
}

}  // namespace

std::shared_ptr<char> PartMemory::Take(size_t bytes) {
  const Hold share = budget_.Take(static_cast<int64_t>(bytes), std::chrono::seconds(10));
  if (bytes != kPageBytes) return {new char[bytes], [share](const char* part) { delete[] part; }};
  const Page page = TakePage();
  return {page.get(), [this, share, page](char*) { GiveBack(page); }};
}

bool PartMemory::crowded() const { return lent_pages_ > kMostPagesOfNoCrowd; }

PartMemory::Page PartMemory::TakePage() {
  std::unique_lock lock(mutex_);
  returned_.wait_for(lock, patience_,
                     [&] { return !spare_pages_.empty() || lent_pages_ < kEnoughPages; });
  if (spare_pages_.empty()) spare_pages_.push_back(NewPage());
  Page page = std::move(spare_pages_.back());
  spare_pages_.pop_back();
  ++lent_pages_;
  return page;
}

void PartMemory::GiveBack(Page page) {
  const std::lock_guard lock(mutex_);
  spare_pages_.push_back(std::move(page));
  const size_t most = --lent_pages_ > 0 ? kMostSparePages : 1;
  spare_pages_.resize(std::min(spare_pages_.size(), most));
  returned_.notify_one();
}

}  // namespace wg::team
