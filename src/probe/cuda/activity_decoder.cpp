#include "probe/cuda/activity_decoder.h"

#include <array>
#include <cstring>
#include <type_traits>

#include "nvidia/activity_layouts.h"
#include "probe/cuda/attaching/correlation.h"
#include "probe/cuda/end_marks.h"
#include "probe/thread_ids.h"
#include "wire/back_ends.h"
#include "wire/memory_records.h"

namespace wg::probe::cuda {
namespace {

namespace activity = nvidia::activity;

template <class Value, size_t kSize>
Value LookUp(const std::array<Value, kSize>& table, uint32_t index) {
  return index < kSize ? table[index] : Value::kUnknown;
}

// By CUpti_ActivityMemoryKind. The last two are __device__ and __managed__ variables.
wire::Memory MemoryOf(uint32_t kind) {
  using enum wire::Memory;
  return LookUp(
      std::array{kUnknown, kPageable, kPinned, kDevice, kArray, kManaged, kDevice, kManaged}, kind);
}

// By CUpti_ActivityMemcpyKind, in which arrays have directions of their own.
wire::Direction DirectionOf(uint32_t kind) {
  using enum wire::Direction;
  return LookUp(std::array{kUnknown, kHostToDevice, kDeviceToHost, kHostToDevice, kDeviceToHost,
                           kDeviceToDevice, kDeviceToDevice, kDeviceToDevice, kDeviceToDevice,
                           kHostToHost, kPeerToPeer},
                kind);
}

// By CUpti_ActivityOverheadKind, which counts in its upper half after the first.
wire::OverheadKind OverheadOf(uint32_t kind) {
  using enum wire::OverheadKind;
  if (kind == 1) return kCompiler;
  return LookUp(std::array{kUnknown, kBufferFlush, kInstrumentation, kResource, kModuleLoad,
                           kFunctionLoad, kCommandBufferFull, kBufferRequest, kUnifiedMemoryInit},
                kind >> 16);
}

uint16_t DeviceOf(uint32_t ordinal) {
  return ordinal + 1 < wire::kOpenCl.first_device ? static_cast<uint16_t>(ordinal + 1) : 0;
}

template <class Record>
wire::Work WorkOf(const Record& record) {
  return {.start = record.start,
          .end = record.end,
          .correlation = CorrelationOf(record.correlation),
          .stream = record.stream,
          .graph = record.graph,
          .device = DeviceOf(record.device),
          .api = wire::Api::kDriver};
}

void SendKernel(const activity::Kernel& kernel, const LoadedKernels::Entry& code, Lane& lane) {
  lane.Write(wire::Kernel{.name = lane.NameNumber(kernel.name),
                          .registers = kernel.registers,
                          .work = WorkOf(kernel),
                          .grid = kernel.grid,
                          .block = kernel.block,
                          .cluster = kernel.cluster,
                          .static_shared_bytes = kernel.static_shared_bytes,
                          .dynamic_shared_bytes = kernel.dynamic_shared_bytes,
                          .local_bytes = kernel.local_bytes,
                          .graph_node = static_cast<uint32_t>(kernel.graph_node),
                          .cache_preference = static_cast<uint8_t>(kernel.cache_config & 0xf),
                          .has_carveout = kernel.has_carveout,
                          .carveout_percent = kernel.carveout_percent,
                          .resident_clusters = kernel.resident_clusters,
                          .barriers = code.traits.barriers,
                          .barriers_are_a_bound = code.barriers_differ,
                          .may_launch_more = code.traits.may_launch_more});
}

template <class Record>
wire::Copy CopyOf(const Record& copy) {
  return {.direction = DirectionOf(copy.copy_kind),
          .source = MemoryOf(copy.source_kind),
          .destination = MemoryOf(copy.destination_kind),
          .work = WorkOf(copy),
          .bytes = copy.bytes,
          .graph_node = static_cast<uint32_t>(copy.graph_node)};
}

void Send(const activity::Memcpy& copy, Lane& lane) { lane.Write(CopyOf(copy)); }

void Send(const activity::BatchedMemcpy& batch, Lane& lane) {
  wire::Copy copy = CopyOf(batch.copy);
  copy.count = batch.count;
  lane.Write(copy);
}

void Send(const activity::Decompression& batch, Lane& lane) {
  lane.Write(wire::Copy{.direction = wire::Direction::kDecompression,
                        .work = {.start = batch.start,
                                 .end = batch.end,
                                 .correlation = CorrelationOf(batch.correlation),
                                 .stream = batch.stream,
                                 .device = DeviceOf(batch.device),
                                 .api = wire::Api::kDriver},
                        .bytes = batch.bytes,
                        .count = batch.count});
}

void Send(const activity::PeerMemcpy& peer, Lane& lane) {
  wire::Copy copy = CopyOf(peer);
  copy.source_device = DeviceOf(peer.source_device);
  copy.destination_device = DeviceOf(peer.destination_device);
  lane.Write(copy);
}

void Send(const activity::Memset& memset, Lane& lane) {
  if (memset.value == EndMarks::kValue && memset.bytes == sizeof(EndMarks::kValue)) {
    lane.Write(
        wire::EndMark{.correlation = CorrelationOf(memset.correlation), .ticks = memset.start});
    return;
  }
  lane.Write(wire::Memset{.memory = MemoryOf(memset.memory_kind),
                          .work = WorkOf(memset),
                          .bytes = memset.bytes,
                          .graph_node = static_cast<uint32_t>(memset.graph_node)});
}

void Send(const activity::Graph& graph, Lane& lane) {
  lane.Write(wire::Graph{.work = WorkOf(graph)});
}

template <class Record>
void SendPoolSize(const Record& record, uint64_t bytes, Lane& lane) {
  if (record.pool_type != activity::kOwnPool) return;
  lane.Write(wire::PoolSize{.device = DeviceOf(record.device),
                            .ticks = record.time,
                            .pool = record.pool,
                            .bytes = bytes});
}

void Send(const activity::MemoryPool& pool, Lane& lane) {
  if (pool.operation == activity::MemoryPool::kTrimmed) SendPoolSize(pool, pool.pool_bytes, lane);
  if (pool.operation == activity::MemoryPool::kDestroyed) SendPoolSize(pool, 0, lane);
}

void Send(const activity::Memory& memory, Lane& lane) {
  if (EndMarks::Owns(memory.address, memory.bytes)) return;
  const bool is_free = memory.operation == activity::Memory::kRelease;
  if (!is_free) SendPoolSize(memory, memory.pool_bytes, lane);
  lane.Write(wire::Allocation{.correlation = CorrelationOf(memory.correlation),
                              .ticks = memory.time,
                              .address = memory.address,
                              .bytes = memory.bytes,
                              .device = DeviceOf(memory.device),
                              .memory = MemoryOf(memory.memory_kind),
                              .is_free = is_free,
                              .is_pooled = memory.pool_type == activity::kOwnPool});
}

void Send(const activity::Overhead& overhead, Lane& lane) {
  const bool of_thread = overhead.object_kind == activity::Overhead::kThreadObject;
  lane.Write(
      wire::Overhead{.thread = of_thread ? SystemThreadId(overhead.thread, overhead.start) : 0,
                     .start_ticks = overhead.start,
                     .end_ticks = overhead.end,
                     .what = OverheadOf(overhead.overhead_kind)});
}

void Send(const activity::UnifiedMemory& counter, Lane& lane) {
  wire::Migration migration{.device = DeviceOf(counter.destination),
                            .start_ticks = counter.start,
                            .end_ticks = counter.end,
                            .address = counter.address,
                            .amount = counter.value};
  using enum wire::MigrationKind;
  switch (counter.counter_kind) {  // CUpti_ActivityUnifiedMemoryCounterKind
    case 1: migration.what = kHostToDevice; break;
    case 2:
      migration.what = kDeviceToHost;
      migration.device = DeviceOf(counter.source);
      break;
    case 3:  // It has no end and no device, and its value is the faulting instruction's address.
      migration = {.what = kCpuFault,
                   .start_ticks = counter.start,
                   .end_ticks = counter.start,
                   .address = counter.address,
                   .amount = 1};
      break;
    case 4: migration.what = kGpuFault; break;
    case 8: migration.what = kDeviceToDevice; break;
    default: return;
  }
  lane.Write(migration);
}

template <class Record>
Record Read(const void* bytes) {
  Record record;
  std::memcpy(&record, bytes, sizeof(record));
  return record;
}

template <class Visit>
void VisitRecord(const void* record, uint32_t cupti_version, Visit visit) {
  using enum activity::Kind;
  switch (Read<activity::Kind>(record)) {
    case kConcurrentKernel: return visit(Read<activity::Kernel>(record));
    case kMemcpy:
      if (cupti_version < activity::kBatchesVersion) return visit(Read<activity::Memcpy>(record));
      return visit(Read<activity::BatchedMemcpy>(record));
    case kDecompression: return visit(Read<activity::Decompression>(record));
    case kPeerMemcpy: return visit(Read<activity::PeerMemcpy>(record));
    case kMemset: return visit(Read<activity::Memset>(record));
    case kGraph: return visit(Read<activity::Graph>(record));
    case kMemory: return visit(Read<activity::Memory>(record));
    case kMemoryPool: return visit(Read<activity::MemoryPool>(record));
    case kOverhead: return visit(Read<activity::Overhead>(record));
    case kUnifiedMemory: return visit(Read<activity::UnifiedMemory>(record));
    case kNone: return;
  }
}

}  // namespace

bool ActivityDecoder::EndedBetween(const void* record, uint64_t earliest_ticks,
                                   uint64_t latest_ticks) const {
  const auto between = [&](uint64_t ticks) {
    return ticks >= earliest_ticks && ticks <= latest_ticks;
  };
  bool ended = true;
  VisitRecord(record, cupti_version_, [&]<class Record>(const Record& read) {
    if constexpr (std::is_same_v<Record, activity::Memory> ||
                  std::is_same_v<Record, activity::MemoryPool>) {
      ended = between(read.time);
    } else if constexpr (std::is_same_v<Record, activity::BatchedMemcpy>) {
      ended = between(read.copy.start) && between(read.copy.end);
    } else if constexpr (std::is_same_v<Record, activity::UnifiedMemory>) {
      ended = between(read.start) && (read.end == 0 || between(read.end));
    } else {
      ended = between(read.start) && between(read.end);
    }
  });
  return ended;
}

void ActivityDecoder::Send(const void* record, Lane& results) const {
  VisitRecord(record, cupti_version_, [&]<class Record>(const Record& read) {
    if constexpr (std::is_same_v<Record, activity::Kernel>) {
      SendKernel(read, kernels_.Find(read.name), results);
    } else {
      cuda::Send(read, results);
    }
  });
}

}  // namespace wg::probe::cuda
