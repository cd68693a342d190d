// A program with no loader, which waits for ever. It needs no static libc to be installed.
#include <sys/syscall.h>

#include "os/cpu/cpu.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[noreturn]] void _start() {
  wg::os::cpu::SystemCall(SYS_write, 1, reinterpret_cast<long>("ready\n"), 6);
  for (;;) wg::os::cpu::SystemCall(SYS_ppoll, 0);
}
