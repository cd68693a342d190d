#include "probe/intern.h"

#include <set>

#include "probe/guard.h"

namespace wg::probe {
namespace {

auto& texts = *new std::set<std::string, std::less<>>;

}  // namespace

const std::string* Intern(std::string_view text) noexcept {
  const std::string* copy = nullptr;
  Guarded([&] {
    const auto lock = LockInheritedTables();
    const auto found = texts.find(text);
    copy = found != texts.end() ? &*found : &*texts.emplace(text).first;
  });
  return copy;
}

}  // namespace wg::probe
