// 5,000 steps of about 1 ms, of which one stalls.
#include <unistd.h>

__global__ void Wait(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void Update() {}

int main() {
  for (int step = 1; step <= 5000; ++step) {
    if (step == 3137) usleep(50'000);  // @sleep
    for (int i = 0; i < 4; ++i) Wait<<<1, 1>>>(400'000);
    Update<<<1, 1>>>();
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  }
  return 0;
}
