#include "probe/memory/allocator_hooks.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "os/library.h"
#include "probe/memory/parameters.h"
#include "probe/memory/tensor_layout.h"
#include "probe/stacks/stacks.h"
#include "wire/memory_records.h"

namespace wg::probe::memory {
namespace {

constexpr const char* kReportUse = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
constexpr const char* kReportFailure = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";
constexpr const char* kAllocator = "_ZN3c104cuda20CUDACachingAllocator9allocatorE";
// c10::Allocator's virtual functions begin with two destructors and `allocate`.
constexpr size_t kAllocateSlot = 2;

// c10::DataPtr. Its destructor makes a function build it in the caller's memory, as PyTorch's does.
struct DataPointer {
  ~DataPointer() {}  // NOLINT(modernize-use-equals-default)
  std::array<uint64_t, 4> words;
};

// Of the call of `allocate` that a thread is in.
constinit thread_local uint64_t requested_bytes = 0;

std::atomic<bool> watching = false;
std::atomic<int> open_captures = 0;
std::atomic<torch::Position (*)()> position_of_thread = nullptr;
void (*report_use)(void*, int64_t, size_t, size_t, Device);
void (*report_failure)(int64_t, size_t, size_t, Device);
DataPointer (*allocate)(void*, size_t);
int (*set_workspace)(void*, void*, size_t);

// The reports have only the rounded size. PyTorch's exceptions pass through here, so this must need
// no clean-up: the probe's C++ runtime is not the program's.
DataPointer OnAllocate(void* allocator, size_t bytes) {
  requested_bytes = bytes;
  DataPointer pointer = allocate(allocator, bytes);
  requested_bytes = 0;
  return pointer;
}

template <class Body>
void Record(Body body) {
  if (!watching.load(std::memory_order_relaxed)) return;
  const int program_errno = errno;
  if (ThreadState* thread = ThreadState::Get()) Guarded([&] { body(*thread); });
  errno = program_errno;
}

// The allocator's lock is held, so the times of a device's events are in their true order.
void OnUse(void* block, int64_t bytes, size_t allocated, size_t reserved, Device device) {
  report_use(block, bytes, allocated, reserved, device);
  const uint64_t asked_bytes = bytes > 0 ? requested_bytes : 0;
  Record([&](ThreadState& thread) {
    using enum wire::TensorRole;
    if (!thread.session.settings().memory || !device.is_gpu()) return;
    const auto ask = position_of_thread.load(std::memory_order_relaxed);
    const torch::Position position = ask != nullptr ? ask() : torch::Position{};
    const uint64_t model = bytes > 0 ? stacks::BeforeTensor(thread) : 0;
    thread.lane.Write(
        wire::TensorEvent{.device = device.number(),
                          .phase = position.in_backward    ? wire::Phase::kBackward
                                   : position.in_optimizer ? wire::Phase::kOptimizer
                                                           : wire::Phase::kNone,
                          .role = bytes > 0 && position.accumulates_gradient ? kGradient : kUnknown,
                          .ticks = thread.session.Ticks(),
                          .address = reinterpret_cast<uint64_t>(block),
                          .bytes = bytes,
                          .requested_bytes = asked_bytes,
                          .allocated_bytes = allocated,
                          .reserved_bytes = reserved,
                          .captured = bytes > 0 && open_captures > 0},
        bytes > 0 ? position.op : "");
    if (model != 0) LabelParameters(thread, model);
  });
}

void OnFailure(int64_t bytes, size_t allocated, size_t reserved, Device device) {
  report_failure(bytes, allocated, reserved, device);
  requested_bytes = 0;
  Record([&](ThreadState& thread) {
    if (!device.is_gpu() || !thread.session.capture().on()) return;
    const uint64_t model = stacks::BeforeTensor(thread);
    thread.lane.Write(wire::TensorFailure{.device = device.number(),
                                          .ticks = thread.session.Ticks(),
                                          .bytes = static_cast<uint64_t>(bytes),
                                          .allocated_bytes = allocated,
                                          .reserved_bytes = reserved});
    if (model != 0 && thread.session.settings().memory) LabelParameters(thread, model);
  });
}

// cuBLAS's workspaces come from PyTorch's allocator too. PyTorch sets one before every product.
int OnWorkspace(void* handle, void* block, size_t bytes) {
  static constinit thread_local void* last_block = nullptr;
  if (std::exchange(last_block, block) != block) {
    Record([&](ThreadState& thread) {
      thread.lane.Write(wire::TensorLabel{.role = wire::TensorRole::kWorkspace,
                                          .ticks = thread.session.Ticks(),
                                          .address = reinterpret_cast<uint64_t>(block)});
    });
  }
  return set_workspace(handle, block, bytes);
}

template <class Function>
bool StepIn(const os::Library& library, const char* symbol, Function*& original, Function* ours) {
  if (original != nullptr) return true;
  if (!library.Bind(symbol, original)) return false;
  library.Rebind([&](std::string_view name) {
    return name == symbol ? reinterpret_cast<void*>(ours) : nullptr;
  });
  return true;
}

void WrapAllocate(const os::Library& library) {
  uintptr_t*** allocator = nullptr;
  if (allocate != nullptr || !library.Bind(kAllocator, allocator) || *allocator == nullptr) return;
  uintptr_t& slot = (**allocator)[kAllocateSlot];
  allocate = reinterpret_cast<decltype(allocate)>(slot);
  os::Overwrite(slot, reinterpret_cast<uintptr_t>(OnAllocate));
}

std::optional<os::Library> IfLoaded(std::string_view name) {
  auto lock = LockInheritedTables();  // A fork must not copy the loader's lock from us.
  const std::vector<std::string> paths = os::LoadedLibraries();
  lock.unlock();
  for (const std::string& path : paths) {
    if (FileName(path) == name) return os::Library::Load(path);
  }
  return std::nullopt;
}

}  // namespace

void WatchAllocator(Session& session, const torch::Observation& observed) {
  const std::optional<os::Library> library = IfLoaded("libc10_cuda.so");
  if (!library) return;
  position_of_thread = observed.position;
  watching = true;
  StepIn(*library, kReportFailure, report_failure, OnFailure);
  if (!session.settings().memory) return;
  if (!StepIn(*library, kReportUse, report_use, OnUse)) {
    return session.Notify(wire::Severity::kWarning, "no_tensors",
                          "This PyTorch's allocator cannot be followed, so the trace has its "
                          "segments and not its tensors. Use a release that Warpglass knows.");
  }
  if (const auto operators = IfLoaded("libtorch_cuda.so"))
    StepIn(*operators, "cublasSetWorkspace_v2", set_workspace, OnWorkspace);
  if (observed.known_version) WrapAllocate(*library);
}

void StopWatchingAllocator() { watching = false; }

bool IsInAllocator() { return requested_bytes != 0; }

void OnGraphCapture(bool begins) {
  if (begins) {
    ++open_captures;
  } else if (open_captures > 0) {
    --open_captures;
  }
}

void OnGradient(const void* tensor) {
  Record([&](ThreadState& thread) {
    SendLabel(thread, StorageOfHeld(tensor), wire::TensorRole::kGradient, "");
  });
}

}  // namespace wg::probe::memory
