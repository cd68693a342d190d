#include "probe/cuda/attaching/stream_names.h"

#include <atomic>
#include <map>

#include "probe/cuda/driver_calls.h"
#include "probe/guard.h"

namespace wg::probe::cuda {
namespace {

constexpr size_t kMostNames = 4096;

// By the driver's ids, which unlike handles are never given again. Under LockInheritedTables.
auto& names = *new std::map<unsigned long long, std::string>;
std::atomic<bool> has_any = false;

// 0 if there is none.
unsigned long long IdOf(void* stream) {
  unsigned long long id = 0;
  CallDriver("cuStreamGetId", stream, &id);
  return id;
}

}  // namespace

std::optional<uint32_t> KeepStreamName(void* stream, std::string_view name) {
  const unsigned long long id = IdOf(stream);
  const bool is_kept = id != 0 && Guarded([&] {
                         const auto lock = LockInheritedTables();
                         names[id] = name;
                         if (names.size() > kMostNames) names.erase(names.begin());
                         has_any = true;
                       });
  return is_kept ? std::nullopt : std::optional<uint32_t>(0);
}

std::optional<std::string> TakeStreamName(void* stream) {
  if (!has_any) return std::nullopt;
  const unsigned long long id = IdOf(stream);
  const auto lock = LockInheritedTables();
  auto kept = names.extract(id);
  return kept ? std::optional(std::move(kept.mapped())) : std::nullopt;
}

}  // namespace wg::probe::cuda
