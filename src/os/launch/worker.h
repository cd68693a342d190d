// Runs this executable again, for work that may have to be killed.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"

namespace wg::os {

struct WorkerResult {
  std::string output;
  bool timed_out = false;
};

// The worker gets `input` as its standard input, and `passed` through OpenPassedFile. It is killed
// when its time is up, or once its output is longer than `most_bytes`. Throws an Error.
WorkerResult RunWorker(std::vector<std::string> arguments, std::string_view input,
                       const File& passed, std::chrono::milliseconds allowed, size_t most_bytes);

// The rest is for the worker.
File OpenPassedFile();
// From now on it can open and grow no file, gets only so much more memory, and ends after `life`.
void Confine(uint64_t more_memory_bytes, std::chrono::seconds life);

}  // namespace wg::os
