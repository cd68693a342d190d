#pragma once

#include <unistd.h>

// As a daemon does. glibc has closefrom only from 2.34 on.
inline void CloseAllButStandardStreams() {
  for (int number = STDERR_FILENO + 1; number < 4096; ++number) close(number);
}
