#pragma once

#include <string>
#include <vector>

#include "os/descriptor.h"

namespace wg::os {

inline constexpr int kPassedDescriptor = 3;

// Starts a program that is no child of this process: wait does not find it, and neither SIGCHLD nor
// the terminal's signals concern it. It inherits standard error, and `passed` as kPassedDescriptor.
// Fork handlers do not run and memory is not copied, so the caller may be large. Throws an Error.
void SpawnDetached(const std::vector<std::string>& command, const Descriptor& passed);

}  // namespace wg::os
