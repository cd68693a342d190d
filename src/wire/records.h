// What a probe tells the recorder. Records are plain structs, some followed by text, and each
// starts at a multiple of 8 bytes. A reader takes fields that a record is too short to hold as 0,
// so a field can be added at the end of a record without text, and old captures still replay.
//
// Times are ticks (os::ReadTicks). Devices, streams and names count from 1; 0 is "not known".
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wg::wire {

enum class Kind : uint16_t {
  kNone,  // Until a lane writes the record.
  kName,
  kEnter,
  kExit,
  kKernel,
  kCopy,
  kMemset,
  kGraph,
  kAllocation,
  kOverhead,
  kMigration,
  kDeviceClock,
  kPush,
  kPop,
  kRangeStart,
  kRangeEnd,
  kMark,
  kCounter,
  kThreadName,
  kStreamName,
  kDevice,
  kIdentity,
  kWindow,
  kNotice,
  kStartUp,
  kMeasurement,
  kFrame,  // These are in stack_records.h.
  kStack,
  kAtStack,
  kGraphNode,
  kCpuSample,
  kOperator,
  kGraphUpdate,
  kLaunchTraits,
  kNodeMemory,
  kEndMark,
  kUnobserved,
  kDeferred,
  kKernelLaunches,  // These are in harvest.h.
  kChosenLaunch,
  kCodeSeries,
  kCodeCount,
  kBackEnd,
  kSequence,  // These are in stack_records.h.
  kDetail,
  kOperatorText,
  kKnownOperator,
  kOperatorEnd,
  kNcclPayload,
  kTensorEvent,  // These are in memory_records.h.
  kTensorLabel,
  kTensorFailure,
  kPoolSize,
};

// Not a bool, for which any byte but 0 and 1 would be undefined behaviour in the reader.
using Flag = uint8_t;

struct Header {
  Kind kind;
  uint16_t size;  // With this header and any text, without padding.
};

// Longer text is cut, and ends with a hash of the whole so that it stays distinct.
inline constexpr size_t kMaxTextBytes = 32'000;

// Gives its text a number, for later records of the same lane. A number may be given again.
struct Name {
  static constexpr Kind kKind = Kind::kName;
  Header header;
  uint32_t number;
};

// ---- Calls, in the lane of the calling thread ----

// Only a number: a BackEnd record says what it stands for.
enum class Api : uint8_t { kRuntime, kDriver, kOpenCl };

enum class Role : uint8_t {
  kOther,
  kWork,    // May cause any number of results: a copy, a graph launch, an allocation.
  kLaunch,  // Causes one kernel, unless it fails or is captured into a graph.
  kDeviceSync,
  kStreamSync,
  kEventSync,
  kEventRecord,
  kStreamWait,
  kMap,
  kUnmap,  // Device memory that no result reports: cuMemMap.
  kAllocate,
  kFree,  // Likewise: an OpenCL buffer.
  kGraphLaunch,
  // These three make a stream wait for something outside the GPU's queues.
  kHostFunction,
  kValueWait,
  kSemaphoreWait,
};

// Written before the call runs, so that it is there if the process dies inside.
struct Enter {
  static constexpr Kind kKind = Kind::kEnter;
  Header header;
  Api api;
  Role role;
  uint16_t device;
  uint64_t ticks;
  uint32_t correlation;
  uint16_t name;
  uint16_t kernel;  // The name of what a launch runs.
};
static_assert(sizeof(Enter) == 24);

// Ends the innermost call.
struct Exit {
  static constexpr Kind kKind = Kind::kExit;
  Header header;
  int32_t result;
  uint64_t ticks;
  uint32_t stream;
  Flag captured;    // It went into a graph, and did not run.
  uint64_t object;  // The event, or the memory's address.
  // What was asked for, also if it was refused. For kValueWait, how many values are waited for.
  uint64_t bytes;
};
static_assert(sizeof(Exit) == 40);

// Follows the Enter of a graph's launch whose results will not tell all that it did.
struct LaunchTraits {
  static constexpr Kind kKind = Kind::kLaunchTraits;
  Header header;
  uint32_t graph;              // As in Work; 0 if CUPTI will not say.
  Flag has_conditional_nodes;  // The results of their bodies name no call.
  Role stall;                  // What one of its nodes waits for, or kOther.
  Flag may_launch_more;        // From the device, which gives no results at all.
  Flag gets_end_mark;
};
static_assert(sizeof(LaunchTraits) == 12);

// A node of the graph that the innermost call has launched allocates or frees memory.
struct NodeMemory {
  static constexpr Kind kKind = Kind::kNodeMemory;
  Header header;
  Flag is_free;
  uint64_t ticks;
  uint64_t address;
  uint64_t bytes;  // 0 for a free of what another graph allocated.
};
static_assert(sizeof(NodeMemory) == 32);

// ---- Results, in the results lane ----

// `start` and `end` are on the back end's clock. Both are 0 for work that had not ended.
struct Work {
  uint64_t start;
  uint64_t end;
  uint32_t correlation;
  uint32_t stream;
  uint32_t graph;
  uint16_t device;
  Api api;
};
static_assert(sizeof(Work) == 32);

using Dimensions = std::array<uint32_t, 3>;

struct Kernel {
  static constexpr Kind kKind = Kind::kKernel;
  Header header;
  uint16_t name;
  uint16_t registers;
  Work work;
  Dimensions grid;
  Dimensions block;
  Dimensions cluster;
  uint32_t static_shared_bytes;
  uint32_t dynamic_shared_bytes;
  uint32_t local_bytes;
  uint32_t graph_node;
  uint8_t cache_preference;  // A CUfunc_cache.
  Flag has_carveout;
  uint8_t carveout_percent;
  uint64_t work_items;
  uint32_t resident_clusters;  // The most that fit on the device at once.
  uint8_t barriers;            // 0 if not known.
  Flag barriers_are_a_bound;   // Kernels of its name have different numbers, and this is the most.
  Flag may_launch_more;        // Its code can launch work from the device.
};
static_assert(sizeof(Kernel) == 112);

enum class Memory : uint8_t { kUnknown, kPageable, kPinned, kDevice, kArray, kManaged };
enum class Direction : uint8_t {
  kUnknown,
  kHostToDevice,
  kDeviceToHost,
  kDeviceToDevice,
  kHostToHost,
  kPeerToPeer,
  kDecompression
};

struct Copy {
  static constexpr Kind kKind = Kind::kCopy;
  Header header;
  Direction direction;
  Memory source;
  Memory destination;
  Work work;
  uint64_t bytes;
  uint16_t source_device;
  uint16_t destination_device;
  uint32_t graph_node;
  uint64_t count;  // Of a batch's copies that were timed as one.
};
static_assert(sizeof(Copy) == 64);

struct Memset {
  static constexpr Kind kKind = Kind::kMemset;
  Header header;
  Memory memory;
  Work work;
  uint64_t bytes;
  uint32_t graph_node;
};
static_assert(sizeof(Memset) == 56);

struct Graph {
  static constexpr Kind kKind = Kind::kGraph;
  Header header;
  Work work;
};
static_assert(sizeof(Graph) == 40);

// When a launch had ended, with all the work that it caused.
struct EndMark {
  static constexpr Kind kKind = Kind::kEndMark;
  Header header;
  uint32_t correlation;
  uint64_t ticks;
};
static_assert(sizeof(EndMark) == 16);

struct Allocation {
  static constexpr Kind kKind = Kind::kAllocation;
  Header header;
  uint32_t correlation;
  uint64_t ticks;
  uint64_t address;
  uint64_t bytes;
  uint16_t device;
  Memory memory;
  Flag is_free;
  Flag is_pooled;
};
static_assert(sizeof(Allocation) == 40);

enum class OverheadKind : uint8_t {
  kUnknown,
  kCompiler,
  kBufferFlush,
  kInstrumentation,
  kResource,
  kModuleLoad,
  kFunctionLoad,
  kCommandBufferFull,
  kBufferRequest,
  kUnifiedMemoryInit,
};

struct Overhead {
  static constexpr Kind kKind = Kind::kOverhead;
  Header header;
  uint32_t thread;
  uint64_t start_ticks;
  uint64_t end_ticks;
  OverheadKind what;
};
static_assert(sizeof(Overhead) == 32);

enum class MigrationKind : uint8_t {
  kHostToDevice,
  kDeviceToHost,
  kDeviceToDevice,
  kGpuFault,
  kCpuFault
};

struct Migration {
  static constexpr Kind kKind = Kind::kMigration;
  Header header;
  uint16_t device;
  MigrationKind what;
  uint64_t start_ticks;
  uint64_t end_ticks;
  uint64_t address;
  uint64_t amount;  // Bytes, or faults.
};
static_assert(sizeof(Migration) == 40);

// A device's clock read `device_ns` at some moment between the two host times. It precedes the
// work that it places on the host's clock.
struct DeviceClock {
  static constexpr Kind kKind = Kind::kDeviceClock;
  Header header;
  uint16_t device;
  uint64_t device_ns;
  uint64_t earliest_ticks;
  uint64_t latest_ticks;
};
static_assert(sizeof(DeviceClock) == 32);

// One exact counter of a launch or range. Its text is the metric, the unit and the kernel's or
// range's name, with a NUL between them.
struct Measurement {
  static constexpr Kind kKind = Kind::kMeasurement;
  Header header;
  uint16_t device;
  Flag of_range;
  Flag is_first;  // Of the values that were measured together.
  uint32_t thread;
  uint32_t context;
  uint64_t ticks;
  uint64_t held_ticks;  // How long the program was held up for them.
  uint64_t launch;
  double value;
};
static_assert(sizeof(Measurement) == 48);

// ---- Annotations, in the lane of the calling thread ----
// `domain` is a name. `window` is the low bits of Capture::window(): ranges are sent even while
// capture is off, and the recorder keeps those that reach into a window.

template <Kind kWhich>
struct Edge {
  static constexpr Kind kKind = kWhich;
  Header header;
  uint16_t domain;
  uint16_t window;
  uint64_t ticks;
};
using Push = Edge<Kind::kPush>;  // Its text is the name.
// Ends the thread's innermost range of that domain. Any text is a new name for it.
using Pop = Edge<Kind::kPop>;
using Mark = Edge<Kind::kMark>;  // Its text is the name.
static_assert(sizeof(Push) == 16);

template <Kind kWhich>
struct EdgeWithId {
  static constexpr Kind kKind = kWhich;
  Header header;
  uint16_t domain;
  uint16_t window;
  uint64_t ticks;
  uint64_t id;  // Unique in the process.
};
using RangeStart = EdgeWithId<Kind::kRangeStart>;  // Its text is the name.
using RangeEnd = EdgeWithId<Kind::kRangeEnd>;      // Any text is a new name.
static_assert(sizeof(RangeStart) == 24);

// What NCCL says of the thread's innermost range in its domain. A figure that it does not give is
// -1, and an unknown communicator is 0.
struct NcclPayload {
  static constexpr Kind kKind = Kind::kNcclPayload;
  Header header;
  int32_t peer = -1;  // Or the root.
  uint64_t communicator = 0;
  int64_t bytes = -1;
  int32_t size = -1;
  int32_t member = -1;
  int64_t sequence = -1;  // As in the table `collectives`.
};
static_assert(sizeof(NcclPayload) == 40);

// A range or mark that the program timed itself. Its text is the name.
struct Deferred {
  static constexpr Kind kKind = Kind::kDeferred;
  Header header;
  uint16_t domain;
  Flag is_mark;
  Flag in_ticks;  // Else the times are those of os::NowNs.
  uint64_t start;
  uint64_t end;
};
static_assert(sizeof(Deferred) == 24);

// Its text is the name.
struct Counter {
  static constexpr Kind kKind = Kind::kCounter;
  Header header;
  uint64_t ticks;
  double value;
};
static_assert(sizeof(Counter) == 24);

// Its text is the name. Any lane may carry it.
struct ThreadName {
  static constexpr Kind kKind = Kind::kThreadName;
  Header header;
  uint32_t thread;
  Flag is_explicit;  // Given through NVTX or the SDK, which outranks the system's name.
};

// Its text is the name. Any lane may carry it.
struct StreamName {
  static constexpr Kind kKind = Kind::kStreamName;
  Header header;
  uint32_t stream;
};

// ---- Definitions, in the definitions lane ----

// What the times of a back end's work count: ticks, or nanoseconds of each device's own clock.
enum class Clock : uint8_t { kHost, kDevice };

// Tells the recorder how to read the records of one API, before any of them.
struct BackEnd {
  static constexpr Kind kKind = Kind::kBackEnd;
  using Word = std::array<char, 16>;
  Header header;
  Api api;
  Word name;      // For the `api` column of its devices,
  Word call_api;  // and that of its calls.
  Clock clock;
  uint8_t id_space;       // APIs with the same one share their correlation ids.
  uint16_t first_device;  // The number of its device 0, apart from other back ends' numbers.
  uint16_t warp_size;     // For devices that give none; 0 if it is not known.
  Flag streams_run_in_order;
  Flag only_wraps;         // What it launches, another API's call inside it launches.
  Flag reports_resources;  // A kernel's registers and memory are always known, also when 0.
  Flag has_cuda_errors;    // Its results are numbered as CUDA's are.
};
static_assert(sizeof(BackEnd) == 48);

// Its text is the name, the UUID and the driver's version, with a NUL between them.
// A figure that is not known is 0.
struct Device {
  static constexpr Kind kKind = Kind::kDevice;
  Header header;
  uint16_t device;
  Api api;
  uint64_t memory_bytes;
  uint32_t compute_major;
  uint32_t compute_minor;
  uint32_t sm_count;
  uint32_t clock_khz;
  uint32_t memory_clock_khz;
  uint32_t memory_bus_bits;
  uint32_t l2_bytes;
  uint32_t warp_size;
  uint32_t threads_per_sm;
  uint32_t threads_per_block;
  uint32_t registers_per_sm;
  uint32_t registers_per_block;
  uint32_t shared_bytes_per_sm;
  uint32_t shared_bytes_per_block;
  uint32_t shared_bytes_per_block_opt_in;
  uint32_t reserved_shared_bytes_per_block;
};
static_assert(sizeof(Device) == 80);

// Its text is CUDA_VISIBLE_DEVICES. A rank of -1 is none.
struct Identity {
  static constexpr Kind kKind = Kind::kIdentity;
  Header header;
  int32_t rank;
  int32_t local_rank;
};

// The program itself turned capture on or off.
struct Window {
  static constexpr Kind kKind = Kind::kWindow;
  Header header;
  Flag on;
  uint64_t ticks;
};

enum class Blindness : uint8_t { kNone, kOtherProfiler, kNoCupti };

// From now on the probe cannot see the process's CUDA work; or, with kNone, it can again.
struct Unobserved {
  static constexpr Kind kKind = Kind::kUnobserved;
  Header header;
  Blindness reason;
  uint64_t ticks;
};

enum class Severity : uint8_t { kInfo, kWarning, kError };

// A diagnostic. Its text is the code and the message, with a NUL between them.
struct Notice {
  static constexpr Kind kKind = Kind::kNotice;
  Header header;
  Severity severity;
  uint64_t count;
};

// The program waited this long for the probe to get ready.
struct StartUp {
  static constexpr Kind kKind = Kind::kStartUp;
  Header header;
  uint64_t start_ticks;
  uint64_t end_ticks;
};

}  // namespace wg::wire
