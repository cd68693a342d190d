// Passes for the two libraries of PyTorch's that hold its profiler and its allocator, and for a
// program that uses them. PART says which.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define EXPORT __attribute__((visibility("default")))

typedef struct {
  int8_t type, index;
} Device;

EXPORT void report_use(
    void* block, int64_t bytes, size_t allocated, size_t reserved,
    Device device) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
EXPORT void report_failure(int64_t bytes, size_t allocated, size_t reserved, Device device) __asm__(
    "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");
EXPORT void use_memory(void);

#if PART == 1
void report_use(void* block, int64_t bytes, size_t allocated, size_t reserved, Device device) {
  printf("use %p %ld %zu %zu %d\n", block, (long)bytes, allocated, reserved, device.index);
}
void report_failure(int64_t bytes, size_t allocated, size_t reserved, Device device) {
  printf("failure %ld %zu %zu %d\n", (long)bytes, allocated, reserved, device.index);
}
#elif PART == 2
void use_memory(void) {
  const Device gpu = {1, 0};
  report_use((void*)0x1000, 512, 512, 2048, gpu);
  report_failure(4096, 512, 2048, gpu);
  report_use((void*)0x1000, -512, 0, 2048, gpu);
}
#else
void set_up(void);  // Of OpenCL, which loads the probe.

int main(void) {
  set_up();
  use_memory();
  return 0;
}
#endif
