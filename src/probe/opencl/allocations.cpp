// Buffers, images and shared virtual memory. They are followed while capture is off too, so that a
// later free has its size.
#include "probe/opencl/allocations.h"

#include <map>
#include <optional>

#include "probe/guard.h"
#include "probe/opencl/call.h"
#include "probe/opencl/devices.h"

namespace wg::probe::opencl {
namespace {

struct Block {
  uint64_t bytes = 0;
  cl_device_id device = nullptr;
  int64_t references = 1;
};
using Blocks = std::map<uintptr_t, Block>;

Blocks& objects = *new Blocks;
Blocks& shared_memory = *new Blocks;

uintptr_t Key(const void* handle) { return reinterpret_cast<uintptr_t>(handle); }

// Memory belongs to a context, so its device is known only if that has just one.
cl_device_id OnlyDevice(cl_context context) {
  if (context == nullptr ||
      Query<cl_uint>(driver.clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES) != 1) {
    return nullptr;
  }
  return RootDevice(Query<cl_device_id>(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES));
}

// 0 for an image that is a view of other memory.
uint64_t OwnBytes(cl_mem object) {
  if (Query<cl_mem>(driver.clGetMemObjectInfo, object, CL_MEM_ASSOCIATED_MEMOBJECT)) return 0;
  return Query<size_t>(driver.clGetMemObjectInfo, object, CL_MEM_SIZE);
}

template <class Handle, class... Parameters>
Handle Allocate(const char* name, Blocks& blocks, auto size_of,
                Handle (*function)(cl_context, Parameters...), cl_context context,
                std::type_identity_t<Parameters>... arguments) {
  Block block{.device = OnlyDevice(context)};
  std::optional<Call> call;
  if (ThreadState* thread = RecordingThread()) {
    call.emplace(*thread, Call::Start{name, wire::Role::kAllocate,
                                      DeviceNumber(thread->session, block.device)});
  }
  cl_int status = CL_SUCCESS;
  const Handle handle = Invoke(function, {context, arguments...}, status);
  if (handle != nullptr) {
    block.bytes = size_of(handle);
    const auto lock = LockInheritedTables();
    Guarded([&] { blocks[Key(handle)] = block; });
  } else if (status == CL_SUCCESS) {
    status = CL_MEM_OBJECT_ALLOCATION_FAILURE;  // clSVMAlloc has no status of its own.
  }
  if (call) call->End({.result = status, .object = Key(handle), .bytes = block.bytes});
  return handle;
}

// Returns the block if that was the program's last reference.
std::optional<Block> CountReference(Blocks& blocks, const void* handle, int change) {
  const auto lock = LockInheritedTables();
  const auto found = blocks.find(Key(handle));
  if (found == blocks.end()) return std::nullopt;
  found->second.references += change;
  if (found->second.references > 0) return std::nullopt;
  return blocks.extract(found).mapped();
}

// The entry goes first: once the driver has the memory back, another thread may get its handle.
auto Release(const char* name, Blocks& blocks, const void* handle, auto function,
             auto... arguments) {
  const std::optional<Block> freed = CountReference(blocks, handle, -1);
  ThreadState* thread = RecordingThread();
  if (thread != nullptr && freed) {
    return Record(*thread, {name, wire::Role::kFree, DeviceNumber(thread->session, freed->device)},
                  {.object = Key(handle), .bytes = freed->bytes}, function, arguments...);
  }
  if (thread != nullptr && thread->session.settings().api == wire::ApiDetail::kAll) {
    return Record(*thread, {name}, {}, function, arguments...);
  }
  return function(arguments...);
}

}  // namespace

bool IsSharedVirtualMemory(const void* address) {
  const auto lock = LockInheritedTables();
  auto block = shared_memory.upper_bound(Key(address));
  if (block == shared_memory.begin()) return false;
  --block;
  return Key(address) - block->first < block->second.bytes;
}

void CountMemoryRetain(cl_mem object) { CountReference(objects, object, +1); }

void ForgetSharedVirtualMemory(const void* address) { CountReference(shared_memory, address, -1); }

void InstallAllocations(cl_icd_dispatch& table) {
#define WG_CREATE(function)                                                       \
  table.function = [](auto... arguments) {                                        \
    return Allocate(#function, objects, OwnBytes, driver.function, arguments...); \
  }
  WG_CREATE(clCreateBuffer);
  WG_CREATE(clCreateBufferWithProperties);
  WG_CREATE(clCreateImage);
  WG_CREATE(clCreateImage2D);
  WG_CREATE(clCreateImage3D);
  WG_CREATE(clCreateImageWithProperties);
  WG_CREATE(clCreatePipe);
#undef WG_CREATE
  table.clReleaseMemObject = [](cl_mem object) {
    return Release("clReleaseMemObject", objects, object, driver.clReleaseMemObject, object);
  };
  table.clSVMAlloc = [](cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint align) {
    return Allocate(
        "clSVMAlloc", shared_memory, [&](void*) { return bytes; }, driver.clSVMAlloc, context,
        flags, bytes, align);
  };
  table.clSVMFree = [](cl_context context, void* address) {
    Release("clSVMFree", shared_memory, address, driver.clSVMFree, context, address);
  };
}

}  // namespace wg::probe::opencl
