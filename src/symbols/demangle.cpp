#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1  // Keeps libiberty from declaring its own.
#include <libiberty/demangle.h>

#include <algorithm>
#include <cctype>

namespace wg::symbols {
namespace {

// libstdc++'s demangler gives up at 1,024 characters, which template kernels pass. libiberty lets
// us lift that limit, at the price of stack and time that grow with the name; these bound both.
constexpr size_t kMaxSymbolBytes = 16 << 10;
constexpr size_t kMaxNameBytes = 256 << 10;

struct TooLong {};

void Append(const char* piece, size_t size, void* name_pointer) {
  auto& name = *static_cast<std::string*>(name_pointer);
  // Back-references let a short symbol expand exponentially. The demangler keeps all its state on
  // the stack, so unwinding through it leaks nothing.
  if (name.size() + size > kMaxNameBytes) throw TooLong{};
  name.append(piece, size);
}

bool IsSuffix(std::string_view word) {
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  return word == "ptsz" || word == "ptds" ||
         (word.size() > 1 && word[0] == 'v' && std::ranges::all_of(word.substr(1), is_digit));
}

std::string DemangleWith(std::string_view symbol, int options) {
  std::string mangled(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > kMaxSymbolBytes) return mangled;
  std::string name;
  try {
    options |= DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (cplus_demangle_v3_callback(mangled.c_str(), options, Append, &name) == 0) return mangled;
  } catch (const TooLong&) {
    return mangled;
  }
  return name;
}

}  // namespace

std::string Demangle(std::string_view symbol) { return DemangleWith(symbol, DMGL_PARAMS); }
std::string DemangleWithoutParameters(std::string_view symbol) { return DemangleWith(symbol, 0); }

std::string_view PlainApiName(std::string_view name) {
  for (;;) {
    const size_t bar = name.rfind('_');
    if (bar == std::string_view::npos || bar == 0 || !IsSuffix(name.substr(bar + 1))) return name;
    name = name.substr(0, bar);
  }
}

}  // namespace wg::symbols
