// The executable's operator new, which reports to base/memory_budget.h while there is a budget. All
// of its forms are here, since a sanitizer would otherwise supply some of them.
#include <malloc.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>

#include "base/memory_budget.h"

namespace {

using Alignment = std::align_val_t;
using NoThrow = const std::nothrow_t&;

constexpr Alignment kUsual{alignof(std::max_align_t)};

bool IsCounting() { return wg::counting_memory.load(std::memory_order_relaxed); }

// With malloc's own word before it.
int64_t BytesOf(void* block) {
  return block == nullptr ? 0 : static_cast<int64_t>(malloc_usable_size(block) + sizeof(size_t));
}

void* Malloc(size_t size, Alignment alignment) {
  return alignment <= kUsual ? std::malloc(size) : memalign(static_cast<size_t>(alignment), size);
}

void* MallocAndCount(size_t size, Alignment alignment) {
  constexpr size_t kBeyondAnyMachine = size_t{1} << 50;
  const auto asked = static_cast<int64_t>(std::min(size, kBeyondAnyMachine));
  wg::ChargeMemory(asked);
  void* block = Malloc(size, alignment);
  wg::CountMemory(BytesOf(block) - asked);
  return block;
}

void* New(size_t size, Alignment alignment = kUsual) {
  void* block = IsCounting() ? MallocAndCount(size, alignment) : Malloc(size, alignment);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void* NewOrNull(size_t size, Alignment alignment = kUsual) noexcept try {
  return New(size, alignment);
} catch (const std::bad_alloc&) {
  return nullptr;
}

void Delete(void* block) noexcept {
  if (IsCounting()) wg::CountMemory(-BytesOf(block));
  std::free(block);
}

}  // namespace

void* operator new(size_t size) { return New(size); }
void* operator new(size_t size, Alignment to) { return New(size, to); }
void* operator new(size_t size, NoThrow) noexcept { return NewOrNull(size); }
void* operator new(size_t size, Alignment to, NoThrow) noexcept { return NewOrNull(size, to); }
void* operator new[](size_t size) { return New(size); }
void* operator new[](size_t size, Alignment to) { return New(size, to); }
void* operator new[](size_t size, NoThrow) noexcept { return NewOrNull(size); }
void* operator new[](size_t size, Alignment to, NoThrow) noexcept { return NewOrNull(size, to); }

void operator delete(void* block) noexcept { Delete(block); }
void operator delete(void* block, size_t) noexcept { Delete(block); }
void operator delete(void* block, Alignment) noexcept { Delete(block); }
void operator delete(void* block, size_t, Alignment) noexcept { Delete(block); }
void operator delete(void* block, NoThrow) noexcept { Delete(block); }
void operator delete(void* block, Alignment, NoThrow) noexcept { Delete(block); }
void operator delete[](void* block) noexcept { Delete(block); }
void operator delete[](void* block, size_t) noexcept { Delete(block); }
void operator delete[](void* block, Alignment) noexcept { Delete(block); }
void operator delete[](void* block, size_t, Alignment) noexcept { Delete(block); }
void operator delete[](void* block, NoThrow) noexcept { Delete(block); }
void operator delete[](void* block, Alignment, NoThrow) noexcept { Delete(block); }
