#pragma once

#include "probe/opencl/dispatch.h"

namespace wg::probe::opencl {

// Whether `address` lies in memory from clSVMAlloc.
bool IsSharedVirtualMemory(const void* address);
void ForgetSharedVirtualMemory(const void* address);

void CountMemoryRetain(cl_mem object);

}  // namespace wg::probe::opencl
