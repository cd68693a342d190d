// Makes ranges in threads and in forked children, and exits with 7. The tests build it in many
// ways. With the argument "overflow" or "race" it also makes that mistake, and with "load"
// it loads a library.
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warpglass/warpglass.h>

enum { kThreads = 4, kRangesOfThread = 5000, kChildren = 2 };

// Enough that each thread takes chunks which another has used.
static void* Work(void* unused) {
  for (int i = 0; i < kRangesOfThread; ++i) {
    nvtxRangePushA("in a thread");
    nvtxRangePop();
    if (i % 500 == 0) usleep(5000);
  }
  return unused;
}

static volatile int shared;

static void* Race(void* unused) {
  ++shared;
  usleep(100000);
  return unused;
}

static void InThreads(void* (*body)(void*)) {
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, body, NULL);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
}

int main(int argc, char** argv) {
  const char* mistake = argc > 1 ? argv[1] : "";
  // Like a GPU's driver, this library has thread-local variables.
  if (strcmp(mistake, "load") == 0) dlopen("libgomp.so.1", RTLD_NOW);
  nvtxInitialize(NULL);  // NVTX races with itself if two threads are the first to call it.
  InThreads(Work);
  warpglass_push("whole");
  for (int i = 0; i < kChildren; ++i) {
    if (fork() == 0) {
      nvtxRangePushA("in a child");
      nvtxRangePop();
      exit(0);  // NOLINT(concurrency-mt-unsafe): a leak check runs only in exit.
    }
    int status = 0;
    wait(&status);
    if (status != 0) return 1;
  }
  if (strcmp(mistake, "race") == 0) InThreads(Race);
  if (strcmp(mistake, "overflow") == 0) {
    volatile char* bytes = malloc(1);
    bytes[argc] = 1;
    free((char*)bytes);
  }
  warpglass_pop();
  puts("done");
  return 7;
}
