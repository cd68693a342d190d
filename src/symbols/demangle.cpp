#include "symbols/demangle.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include "symbols/libiberty.h"

namespace wg::symbols {
namespace {

using libiberty::Node;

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

// Since version 18, Clang may put `Tn` and a parameter's type before a template argument, which
// libiberty does not know. With a literal in place of each `Tn`, both parse as arguments, and the
// references to earlier types still count right. They are then cut out of the parsed name.
constexpr std::string_view kMarkValue = "1414746734";

std::string MarkParameterTypes(std::string_view symbol) {
  const auto is_digit = [](char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; };
  std::string marked;
  while (!symbol.empty()) {
    size_t length = 1;
    if (symbol.starts_with("Tn")) {
      marked.append("Li").append(kMarkValue) += 'E';
      symbol.remove_prefix(2);
      continue;
    }
    if (is_digit(symbol[0])) {
      // A number that is no value and no reference is the length of a name, which may hold "Tn".
      const char* end = std::from_chars(symbol.begin(), symbol.end(), length).ptr;
      const std::string_view rest(end, symbol.end());
      const bool is_name = length <= rest.size() && !rest.starts_with('E') &&
                           (!rest.starts_with('_') || rest.starts_with("_GLOBAL__N"));
      length = (end - symbol.begin()) + (is_name ? length : 0);
    }
    marked += symbol.substr(0, length);
    symbol.remove_prefix(std::min(length, symbol.size()));
  }
  return marked;
}

struct ParsedName {
  ParsedName(const char* symbol, int options)
      : root(libiberty::cplus_demangle_v3_components(symbol, options, &memory)) {}
  ParsedName(const ParsedName&) = delete;
  ParsedName& operator=(const ParsedName&) = delete;
  ~ParsedName() { std::free(memory); }

  void* memory = nullptr;
  Node* root;
};

// Whether the node is a list of template arguments that begins with the mark.
bool BeginsWithMark(const Node& list) {
  // This library's numbers for the types of nodes are read off the name f<1>.
  static const auto kTypes = [] {
    const ParsedName example("_Z1fILi1EEvv", 0);
    const Node* arguments = example.root->value.children.right;
    const Node* literal = arguments->value.children.left;
    return std::array{arguments->type, literal->type, literal->value.children.right->type};
  }();
  if (list.type != kTypes[0]) return false;
  const Node* first = list.value.children.left;
  if (first == nullptr || first->type != kTypes[1]) return false;
  const Node* digits = first->value.children.right;
  return digits->type == kTypes[2] &&
         std::string_view(digits->value.name.text, digits->value.name.size) == kMarkValue;
}

bool PrintWithoutParameterTypes(std::string_view symbol, int options, std::string& name) {
  const std::string marked = MarkParameterTypes(symbol);
  const ParsedName parsed(marked.c_str(), options);
  if (parsed.root == nullptr) return false;
  // The root comes after the lists of arguments.
  for (auto* node = static_cast<Node*>(parsed.memory); node != parsed.root; ++node) {
    while (BeginsWithMark(*node)) {
      const Node* type = node->value.children.right;
      if (type == nullptr || type->value.children.right == nullptr) return false;
      node->value = type->value.children.right->value;
    }
  }
  name.clear();
  return libiberty::cplus_demangle_print_callback(options, parsed.root, Append, &name) != 0;
}

std::string DemangleWith(std::string_view symbol, int options) {
  std::string mangled(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > kMaxSymbolBytes) return mangled;
  std::string name;
  try {
    options |= libiberty::kWithQualifiers | libiberty::kNoRecursionLimit;
    if (libiberty::cplus_demangle_v3_callback(mangled.c_str(), options, Append, &name) == 0 &&
        !(mangled.find("Tn") != std::string::npos &&
          PrintWithoutParameterTypes(symbol, options, name))) {
      return mangled;
    }
  } catch (const TooLong&) {
    return mangled;
  }
  return name;
}

}  // namespace

std::string Demangle(std::string_view symbol) {
  return DemangleWith(symbol, libiberty::kWithParameters);
}
std::string DemangleWithoutParameters(std::string_view symbol) { return DemangleWith(symbol, 0); }

std::string_view PlainApiName(std::string_view name) {
  for (;;) {
    const size_t bar = name.rfind('_');
    if (bar == std::string_view::npos || bar == 0 || !IsSuffix(name.substr(bar + 1))) return name;
    name = name.substr(0, bar);
  }
}

}  // namespace wg::symbols
