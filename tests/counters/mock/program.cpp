// Each argument is CONTEXT:KERNEL to launch, +NAME to open a range or - to close one. Contexts 0
// and 1 are on CUDA's device 0, and context 2 on device 1.
#include <warpglass/warpglass.h>

#include <array>
#include <cstdio>

#include "machine.h"

int main(int argc, char** argv) {
  std::array<mock::Context, 3> contexts{{{0, 1}, {0, 2}, {1, 3}}};
  for (int i = 1; i < argc; ++i) {
    const char* word = argv[i];
    if (word[0] == '+') {
      warpglass::Push(word + 1);
    } else if (word[0] == '-') {
      warpglass::Pop();
    } else {
      MockLaunch(&contexts.at(word[0] - '0'), word + 2);
    }
  }
  std::puts("ran");
}
