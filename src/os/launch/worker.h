// Runs this executable again, for work that may have to be killed.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"

namespace wg::os {

// The worker gets `input` as its standard input, and `passed` through OpenPassedFile. It is killed
// when its time is up, or when `take`, which gets its output, throws. Returns whether it ended in
// time. Throws an Error.
bool RunWorker(std::vector<std::string> arguments, std::string_view input, const File& passed,
               std::chrono::milliseconds allowed,
               const std::function<void(std::string_view)>& take);

// The rest is for the worker.
File OpenPassedFile();
// From now on it can open and grow no file, gets only so much more memory, and ends after `life`.
void Confine(uint64_t more_memory_bytes, std::chrono::seconds life);

}  // namespace wg::os
