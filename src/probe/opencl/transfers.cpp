// Copies, fills and maps.
#include <map>

#include "probe/opencl/allocations.h"
#include "probe/opencl/enqueue.h"

namespace wg::probe::opencl {
namespace {

using wire::Direction;
using wire::Memory;

// OpenCL does not say whether the program's memory is pinned.
constexpr Memory kHost = Memory::kUnknown;
constexpr Memory kBuffer = Memory::kDevice;
constexpr Memory kImage = Memory::kArray;
constexpr Memory kShared = Memory::kManaged;

wire::Copy Copy(Memory source, Memory destination, uint64_t bytes) {
  const Direction direction =
      source == kHost
          ? (destination == kHost ? Direction::kHostToHost : Direction::kHostToDevice)
          : (destination == kHost ? Direction::kDeviceToHost : Direction::kDeviceToDevice);
  return {.direction = direction, .source = source, .destination = destination, .bytes = bytes};
}

wire::Memset Fill(Memory memory, uint64_t bytes) { return {.memory = memory, .bytes = bytes}; }

uint64_t Volume(const size_t* region) { return region[0] * region[1] * region[2]; }

uint64_t ImageBytes(cl_mem image, const size_t* region) {
  return Volume(region) * Query<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
}

Memory MemoryAt(const void* address) { return IsSharedVirtualMemory(address) ? kShared : kHost; }

wire::Copy Migration(cl_uint count, const cl_mem* objects, cl_mem_migration_flags flags) {
  uint64_t bytes = 0;
  for (cl_uint i = 0; i < count && (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0; ++i) {
    bytes += Query<size_t>(driver.clGetMemObjectInfo, objects[i], CL_MEM_SIZE);
  }
  return (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0 ? Copy(kBuffer, kHost, bytes)
                                                   : Copy(kHost, kBuffer, bytes);
}

// What an unmap will write back, by the mapped address. Reading may map one address many times.
auto& write_backs = *new std::map<const void*, wire::Copy>;

// A map is a copy to the host and its unmap a copy back, each of the bytes that have to be made
// visible. A device that shares the host's memory moves none of them.
wire::Copy Map(const void* address, Memory memory, cl_map_flags flags, uint64_t bytes) {
  const auto lock = LockInheritedTables();
  write_backs[address] = Copy(kHost, memory, flags == CL_MAP_READ ? 0 : bytes);
  return Copy(memory, kHost, (flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0 ? 0 : bytes);
}

wire::Copy Unmap(const void* address, Memory memory) {
  const auto lock = LockInheritedTables();
  const auto entry = write_backs.extract(address);
  return entry ? entry.mapped() : Copy(kHost, memory, 0);
}

// `describe` takes what the call returned, then its arguments after the queue.
auto Transfer(const char* name, auto describe, auto function, cl_command_queue queue,
              auto... arguments) {
  ThreadState* thread = RecordingThread();
  if (thread == nullptr) return function(queue, arguments...);
  return Enqueue(
      *thread, {.name = name, .role = wire::Role::kWork},
      [&](auto returned) { return describe(returned, arguments...); }, function, queue,
      arguments...);
}

}  // namespace

// `parameters` names what the call returned and its leading arguments after the queue.
#define WG_UNPACK(...) __VA_ARGS__
#define WG_TRANSFER(function, parameters, result)                                         \
  table.function = [](auto... arguments) {                                                \
    return Transfer(                                                                      \
        #function, [](WG_UNPACK parameters, auto...) { return result; }, driver.function, \
        arguments...);                                                                    \
  }

void InstallTransfers(cl_icd_dispatch& table) {
  using Point = const size_t*;
  using Address = const void*;
  // clang-format off
  WG_TRANSFER(clEnqueueReadBuffer, (cl_int, cl_mem, cl_bool, size_t, size_t bytes),
              Copy(kBuffer, kHost, bytes));
  WG_TRANSFER(clEnqueueWriteBuffer, (cl_int, cl_mem, cl_bool, size_t, size_t bytes),
              Copy(kHost, kBuffer, bytes));
  WG_TRANSFER(clEnqueueCopyBuffer, (cl_int, cl_mem, cl_mem, size_t, size_t, size_t bytes),
              Copy(kBuffer, kBuffer, bytes));
  WG_TRANSFER(clEnqueueReadBufferRect, (cl_int, cl_mem, cl_bool, Point, Point, Point region),
              Copy(kBuffer, kHost, Volume(region)));
  WG_TRANSFER(clEnqueueWriteBufferRect, (cl_int, cl_mem, cl_bool, Point, Point, Point region),
              Copy(kHost, kBuffer, Volume(region)));
  WG_TRANSFER(clEnqueueCopyBufferRect, (cl_int, cl_mem, cl_mem, Point, Point, Point region),
              Copy(kBuffer, kBuffer, Volume(region)));
  WG_TRANSFER(clEnqueueFillBuffer, (cl_int, cl_mem, Address, size_t, size_t, size_t bytes),
              Fill(kBuffer, bytes));
  WG_TRANSFER(clEnqueueMapBuffer,
              (Address mapped, cl_mem, cl_bool, cl_map_flags flags, size_t, size_t bytes),
              Map(mapped, kBuffer, flags, bytes));
  WG_TRANSFER(clEnqueueUnmapMemObject, (cl_int, cl_mem, Address mapped), Unmap(mapped, kBuffer));
  WG_TRANSFER(clEnqueueMigrateMemObjects,
              (cl_int, cl_uint count, const cl_mem* objects, cl_mem_migration_flags flags),
              Migration(count, objects, flags));

  WG_TRANSFER(clEnqueueReadImage, (cl_int, cl_mem image, cl_bool, Point, Point region),
              Copy(kImage, kHost, ImageBytes(image, region)));
  WG_TRANSFER(clEnqueueWriteImage, (cl_int, cl_mem image, cl_bool, Point, Point region),
              Copy(kHost, kImage, ImageBytes(image, region)));
  WG_TRANSFER(clEnqueueCopyImage, (cl_int, cl_mem image, cl_mem, Point, Point, Point region),
              Copy(kImage, kImage, ImageBytes(image, region)));
  WG_TRANSFER(clEnqueueCopyImageToBuffer, (cl_int, cl_mem image, cl_mem, Point, Point region),
              Copy(kImage, kBuffer, ImageBytes(image, region)));
  WG_TRANSFER(clEnqueueCopyBufferToImage,
              (cl_int, cl_mem, cl_mem image, size_t, Point, Point region),
              Copy(kBuffer, kImage, ImageBytes(image, region)));
  WG_TRANSFER(clEnqueueFillImage, (cl_int, cl_mem image, Address, Point, Point region),
              Fill(kImage, ImageBytes(image, region)));
  WG_TRANSFER(clEnqueueMapImage,
              (Address mapped, cl_mem image, cl_bool, cl_map_flags flags, Point, Point region),
              Map(mapped, kImage, flags, ImageBytes(image, region)));

  WG_TRANSFER(clEnqueueSVMMemcpy, (cl_int, cl_bool, Address to, Address from, size_t bytes),
              Copy(MemoryAt(from), MemoryAt(to), bytes));
  WG_TRANSFER(clEnqueueSVMMemFill, (cl_int, Address, Address, size_t, size_t bytes),
              Fill(kShared, bytes));
  WG_TRANSFER(clEnqueueSVMMap, (cl_int, cl_bool, cl_map_flags flags, Address mapped, size_t bytes),
              Map(mapped, kShared, flags, bytes));
  WG_TRANSFER(clEnqueueSVMUnmap, (cl_int, Address mapped), Unmap(mapped, kShared));
  // clang-format on
}

}  // namespace wg::probe::opencl
