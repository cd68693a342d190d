// What the CUDA and OpenCL versions of the example share: the sizes, the input and the check.
#pragma once

#include <cstddef>
#include <cstdio>
#include <vector>

constexpr int kLaunches = 50;
constexpr int kElements = 1 << 20;
constexpr int kBlock = 256;
constexpr size_t kBytes = kElements * sizeof(float);

// 0, step, 2 * step, ...: whole numbers that are small enough for a float to hold exactly.
inline std::vector<float> Ramp(int step) {
  std::vector<float> values(kElements);
  for (int i = 0; i < kElements; ++i) values[i] = static_cast<float>(i * step);
  return values;
}

// Returns the exit status.
inline int Report(const std::vector<float>& sum, const char* device) {
  if (sum != Ramp(3)) {
    std::fprintf(stderr, "vector_add: wrong result on %s\n", device);
    return 1;
  }
  std::printf("vector_add: %d launches over %d elements on %s: correct\n", kLaunches, kElements,
              device);
  return 0;
}
