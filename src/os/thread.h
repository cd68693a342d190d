#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace wg::os {

uint32_t ThreadId();
std::string ThreadName();
// Lets every other thread go first. It cannot be undone.
void LowerThreadPriority();

// Runs `body` on a detached thread that takes no signals, so that they still reach the threads that
// the program expects them on. False if the system has no thread to give.
bool StartBackgroundThread(const char* name, std::function<void()> body);

}  // namespace wg::os
