#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

#define CHECK(call)                                                          \
  if (const int failure = static_cast<int>(call); failure != 0) {            \
    std::fprintf(stderr, "line %d: %s gave %d\n", __LINE__, #call, failure); \
    std::exit(99);                                                           \
  }

using Cases = std::map<std::string, std::function<void()>>;

inline int RunCase(const Cases& cases, int argc, char** argv) {
  const auto chosen = cases.find(argc > 1 ? argv[1] : "");
  if (chosen == cases.end()) return 2;
  chosen->second();
  return 0;
}
