#include "probe/cuda/leak_check.h"

#include <cstdlib>

namespace wg::probe::cuda {
namespace {

void (*ignore_block)(void*) = nullptr;

void* Hidden(void* block) {
  if (block != nullptr) ignore_block(block);
  return block;
}

}  // namespace

void HideFromLeakCheck(const os::Library& library) {
  ignore_block =
      reinterpret_cast<decltype(ignore_block)>(os::FindGlobalSymbol("__lsan_ignore_object"));
  if (ignore_block == nullptr) return;
  const auto rebind = [&](const char* name, auto function) {
    library.Rebind([&](std::string_view called) {
      return called == name ? reinterpret_cast<void*>(+function) : nullptr;
    });
  };
  rebind("malloc", [](size_t bytes) { return Hidden(std::malloc(bytes)); });
  rebind("calloc", [](size_t count, size_t bytes) { return Hidden(std::calloc(count, bytes)); });
  rebind("realloc", [](void* old, size_t bytes) { return Hidden(std::realloc(old, bytes)); });
  rebind("aligned_alloc",
         [](size_t unit, size_t bytes) { return Hidden(std::aligned_alloc(unit, bytes)); });
}

}  // namespace wg::probe::cuda
