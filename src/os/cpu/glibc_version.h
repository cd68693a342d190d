// The version that glibc's oldest symbols have, as dlvsym takes it: that of its first release for
// the processor. It is apart from cpu.h because the shim is in C.
#pragma once

#if defined(__x86_64__)
#define WARPGLASS_FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define WARPGLASS_FIRST_GLIBC "GLIBC_2.17"
#endif
