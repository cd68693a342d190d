// Answers as the CUDA driver does before and after cuInit.
enum { kSuccess = 0, kNotInitialized = 3 };
static int status = kNotInitialized;

int cuInit(unsigned flags) {
  (void)flags;
  return status = kSuccess;
}

int cuDeviceGetCount(int* count) {
  *count = 1;
  return status;
}
