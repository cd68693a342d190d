// The part of libiberty's demangler that we call. GCC carries the library but not its header.
#pragma once

#include <cstddef>

namespace wg::symbols::libiberty {

inline constexpr int kWithParameters = 1 << 0;
inline constexpr int kWithQualifiers = 1 << 1;
inline constexpr int kNoRecursionLimit = 1 << 18;

// A part of a parsed name. The numbers of its types differ between versions.
struct Node {
  int type;
  int used_while_printing[2];
  union {
    struct {
      const char* text;
      int size;
    } name;
    struct {
      Node* left;
      Node* right;
    } children;
  } value;
};

using Sink = void (*)(const char* piece, size_t size, void* context);

extern "C" {
// These two return 0 if they fail.
int cplus_demangle_v3_callback(const char* symbol, int options, Sink sink, void* context);
int cplus_demangle_print_callback(int options, Node* root, Sink sink, void* context);
// Null if it fails. The nodes lie in one array, `*memory`, which the caller frees.
Node* cplus_demangle_v3_components(const char* symbol, int options, void** memory);
}

}  // namespace wg::symbols::libiberty
