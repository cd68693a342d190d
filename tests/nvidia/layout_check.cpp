// Holds our copies of CUPTI's layouts and numbers to one release's headers. It is compiled once for
// each release, and fails to compile if they differ.
#include <cupti.h>

#include <cstddef>

#include "checked_versions.h"
#include "nvidia/activity_layouts.h"
#include "nvidia/driver.h"

namespace {

namespace ours = wg::nvidia::activity;

// The structs that this release fills.
#if CUPTI_API_VERSION >= 130200
using Kernel = CUpti_ActivityKernel11;
#elif CUPTI_API_VERSION >= 130000
using Kernel = CUpti_ActivityKernel10;
#else
using Kernel = CUpti_ActivityKernel9;
#endif
#if CUPTI_API_VERSION >= 130000
using MemoryPool = CUpti_ActivityMemoryPool3;
#else
using MemoryPool = CUpti_ActivityMemoryPool2;
#endif
#if CUPTI_API_VERSION >= 26
using Memcpy = CUpti_ActivityMemcpy6;
using Memory = CUpti_ActivityMemory4;
using Overhead = CUpti_ActivityOverhead3;
using Graph = CUpti_ActivityGraphTrace2;
using UnifiedMemory = CUpti_ActivityUnifiedMemoryCounter3;
#else
using Memcpy = CUpti_ActivityMemcpy5;
using Memory = CUpti_ActivityMemory3;
using Overhead = CUpti_ActivityOverhead;
using Graph = CUpti_ActivityGraphTrace;
using UnifiedMemory = CUpti_ActivityUnifiedMemoryCounter2;
#endif
using PeerMemcpy = CUpti_ActivityMemcpyPtoP4;
using Memset = CUpti_ActivityMemset4;

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): the arguments are names.
#define AT(Record, our_field, field) \
  static_assert(offsetof(ours::Record, our_field) == offsetof(Record, field))
#define SAME(Record, our_field, field) \
  AT(Record, our_field, field);        \
  static_assert(sizeof(ours::Record::our_field) == sizeof(Record{}.field))
#define KIND(Record, our_kind, kind)                                                   \
  static_assert(static_cast<int>(ours::Kind::our_kind) == CUPTI_ACTIVITY_KIND_##kind); \
  static_assert(sizeof(ours::Record) <= sizeof(Record))
#define WORK(Record)                        \
  SAME(Record, start, start);               \
  SAME(Record, end, end);                   \
  SAME(Record, device, deviceId);           \
  SAME(Record, stream, streamId);           \
  SAME(Record, correlation, correlationId); \
  SAME(Record, graph, graphId)
#define COPY(Record)                     \
  WORK(Record);                          \
  SAME(Record, bytes, bytes);            \
  SAME(Record, graph_node, graphNodeId); \
  SAME(Record, copy_kind, copyKind);     \
  SAME(Record, source_kind, srcKind);    \
  SAME(Record, destination_kind, dstKind)

KIND(Kernel, kConcurrentKernel, CONCURRENT_KERNEL);
WORK(Kernel);
SAME(Kernel, cache_config, cacheConfig);
SAME(Kernel, registers, registersPerThread);
AT(Kernel, grid, gridX);
AT(Kernel, block, blockX);
AT(Kernel, cluster, clusterX);
SAME(Kernel, static_shared_bytes, staticSharedMemory);
SAME(Kernel, dynamic_shared_bytes, dynamicSharedMemory);
SAME(Kernel, local_bytes, localMemoryPerThread);
SAME(Kernel, name, name);
SAME(Kernel, has_carveout, isSharedMemoryCarveoutRequested);
SAME(Kernel, carveout_percent, sharedMemoryCarveoutRequested);
SAME(Kernel, graph_node, graphNodeId);
SAME(Kernel, resident_clusters, maxActiveClusters);

KIND(Memcpy, kMemcpy, MEMCPY);
COPY(Memcpy);

#if CUPTI_API_VERSION >= 26
static_assert(ours::kBatchesVersion == 26);
using BatchedMemcpy = Memcpy;
SAME(BatchedMemcpy, count, copyCount);

using Decompression = CUpti_ActivityMemDecompress;
KIND(Decompression, kDecompression, MEM_DECOMPRESS);
SAME(Decompression, device, deviceId);
SAME(Decompression, stream, streamId);
SAME(Decompression, correlation, correlationId);
SAME(Decompression, count, numberOfOperations);
SAME(Decompression, bytes, sourceBytes);
SAME(Decompression, start, start);
SAME(Decompression, end, end);
#endif

KIND(PeerMemcpy, kPeerMemcpy, MEMCPY2);
COPY(PeerMemcpy);
SAME(PeerMemcpy, source_device, srcDeviceId);
SAME(PeerMemcpy, destination_device, dstDeviceId);

KIND(Memset, kMemset, MEMSET);
WORK(Memset);
SAME(Memset, value, value);
SAME(Memset, bytes, bytes);
SAME(Memset, graph_node, graphNodeId);
SAME(Memset, memory_kind, memoryKind);

KIND(Graph, kGraph, GRAPH_TRACE);
WORK(Graph);

KIND(Memory, kMemory, MEMORY2);
SAME(Memory, operation, memoryOperationType);
SAME(Memory, memory_kind, memoryKind);
SAME(Memory, correlation, correlationId);
SAME(Memory, address, address);
SAME(Memory, bytes, bytes);
SAME(Memory, time, timestamp);
SAME(Memory, device, deviceId);
static_assert(ours::Memory::kRelease == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
SAME(Memory, pool_type, memoryPoolConfig.memoryPoolType);
SAME(Memory, pool, memoryPoolConfig.address);
SAME(Memory, pool_bytes, memoryPoolConfig.pool.size);

KIND(MemoryPool, kMemoryPool, MEMORY_POOL);
SAME(MemoryPool, operation, memoryPoolOperationType);
SAME(MemoryPool, pool_type, memoryPoolType);
SAME(MemoryPool, device, deviceId);
SAME(MemoryPool, pool, address);
SAME(MemoryPool, pool_bytes, size);
SAME(MemoryPool, time, timestamp);
static_assert(ours::MemoryPool::kDestroyed == CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_DESTROYED &&
              ours::MemoryPool::kTrimmed == CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_TRIMMED &&
              ours::kOwnPool == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL);

KIND(Overhead, kOverhead, OVERHEAD);
SAME(Overhead, overhead_kind, overheadKind);
SAME(Overhead, object_kind, objectKind);
SAME(Overhead, thread, objectId.pt.threadId);
SAME(Overhead, start, start);
SAME(Overhead, end, end);
static_assert(ours::Overhead::kThreadObject == CUPTI_ACTIVITY_OBJECT_THREAD);

KIND(UnifiedMemory, kUnifiedMemory, UNIFIED_MEMORY_COUNTER);
SAME(UnifiedMemory, counter_kind, counterKind);
SAME(UnifiedMemory, value, value);
SAME(UnifiedMemory, start, start);
SAME(UnifiedMemory, end, end);
SAME(UnifiedMemory, address, address);
SAME(UnifiedMemory, source, srcId);
SAME(UnifiedMemory, destination, dstId);

// The probe is built against one release and reads these from any.
static_assert(offsetof(CUpti_CallbackData, symbolName) == 32 &&
              offsetof(CUpti_CallbackData, contextUid) == 48 &&
              offsetof(CUpti_CallbackData, correlationId) == 64);
static_assert(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE == 1 &&
              CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC == 7);
static_assert(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD == 1 && CUPTI_ACTIVITY_MEMCPY_KIND_PTOP == 10);
static_assert(CUPTI_ERROR_NOT_INITIALIZED == 15 &&
              CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED == 39);

#define ATTRIBUTE(our_name, name) \
  static_assert(static_cast<int>(wg::nvidia::Attribute::our_name) == CU_DEVICE_ATTRIBUTE_##name)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)
ATTRIBUTE(kThreadsPerBlock, MAX_THREADS_PER_BLOCK);
ATTRIBUTE(kSharedBytesPerBlock, MAX_SHARED_MEMORY_PER_BLOCK);
ATTRIBUTE(kWarpSize, WARP_SIZE);
ATTRIBUTE(kRegistersPerBlock, MAX_REGISTERS_PER_BLOCK);
ATTRIBUTE(kClockKhz, CLOCK_RATE);
ATTRIBUTE(kSmCount, MULTIPROCESSOR_COUNT);
ATTRIBUTE(kMemoryClockKhz, MEMORY_CLOCK_RATE);
ATTRIBUTE(kMemoryBusBits, GLOBAL_MEMORY_BUS_WIDTH);
ATTRIBUTE(kL2Bytes, L2_CACHE_SIZE);
ATTRIBUTE(kThreadsPerSm, MAX_THREADS_PER_MULTIPROCESSOR);
ATTRIBUTE(kComputeMajor, COMPUTE_CAPABILITY_MAJOR);
ATTRIBUTE(kComputeMinor, COMPUTE_CAPABILITY_MINOR);
ATTRIBUTE(kSharedBytesPerSm, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
ATTRIBUTE(kRegistersPerSm, MAX_REGISTERS_PER_MULTIPROCESSOR);
ATTRIBUTE(kSharedBytesPerBlockOptIn, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
ATTRIBUTE(kReservedSharedBytesPerBlock, RESERVED_SHARED_MEMORY_PER_BLOCK);

[[maybe_unused]] const auto kRegistered =
    wg::test::CheckedCuptiVersions().insert(CUPTI_API_VERSION);

}  // namespace
