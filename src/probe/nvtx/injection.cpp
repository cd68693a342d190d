// NVTX is header-only: every library that uses it has its own table of function pointers, and hands
// that to the injection library at its first call. What is left unset there does nothing.
#include <array>
#include <cstdlib>

#include "probe/annotations.h"
#include "probe/intern.h"
#include "probe/nvtx/abi.h"
#include "probe/nvtx/name.h"
#include "probe/nvtx/nccl.h"
#include "probe/nvtx_listener.h"
#include "probe/opencl/queue_names.h"
#include "probe/shim/shim.h"
#include "probe/standby.h"

namespace wg::probe::nvtx {
namespace {

class ModuleTable {
 public:
  ModuleTable(const Callbacks& callbacks, Module module) {
    if (callbacks.get_module_table(module, &slots_, &size_) == 0 || slots_ == nullptr) size_ = 0;
  }

  // `lambda` has the signature of the NVTX function.
  void Set(unsigned id, auto lambda) const {
    if (id < size_ && slots_[id] != nullptr) *slots_[id] = reinterpret_cast<Function>(+lambda);
  }

 private:
  Function** slots_ = nullptr;
  unsigned size_ = 0;
};

using Attributes = const EventAttributes*;

template <class Name>
void SetEvents(const ModuleTable& core, CoreId mark, CoreId start, CoreId push) {
  core.Set(mark, [](Name name) { Mark(nullptr, NameOf(name)); });
  core.Set(start, [](Name name) { return StartRange(nullptr, NameOf(name)); });
  core.Set(push, [](Name name) { return PushRange(nullptr, NameOf(name)); });
}

// The functions that name something, in their narrow or wide form. A wide form's id follows that of
// the narrow one.
template <class Char>
void SetNames(const Callbacks& callbacks) {
  constexpr unsigned kWide = std::is_same_v<Char, wchar_t> ? 1 : 0;
  ModuleTable(callbacks, Module::kCore)
      .Set(kNameOsThreadA + kWide,
           [](uint32_t thread, const Char* name) { NameThread(thread, NameOf(name)); });

  // Interning makes a handle good in every library of the process, and for ever.
  const ModuleTable core2(callbacks, Module::kCore2);
  core2.Set(kDomainCreateA + kWide, [](const Char* name) { return Intern(NameOf(name)); });
  core2.Set(kDomainRegisterStringA + kWide,
            [](Domain, const Char* text) { return Intern(NameOf(text)); });

  // A cudaStream_t is a CUstream.
  const auto stream = [](void* handle, const Char* name) { NameCudaStream(handle, NameOf(name)); };
  ModuleTable(callbacks, Module::kCuda).Set(kNameCuStreamA + kWide, stream);
  ModuleTable(callbacks, Module::kCudaRuntime).Set(kNameCudaStreamA + kWide, stream);
  ModuleTable(callbacks, Module::kOpenCl)
      .Set(kNameClCommandQueueA + kWide,
           [](void* queue, const Char* name) { opencl::NameQueue(queue, NameOf(name)); });
}

const void* NameResource(const ResourceAttributes* resource) {
  if (resource == nullptr || resource->size < sizeof(*resource)) return nullptr;
  if (resource->type == ResourceType::kNativeThread) {
    NameThread(static_cast<uint32_t>(resource->identifier), MessageText(resource));
  } else if (resource->type == ResourceType::kCuStream ||
             resource->type == ResourceType::kCudaStream) {
    NameCudaStream(reinterpret_cast<void*>(resource->identifier), MessageText(resource));
  }
  static constexpr char kHandle = 0;  // Nothing is kept, so there is nothing to destroy.
  return &kHandle;
}

void Install(const Callbacks& callbacks) {
  const ModuleTable core(callbacks, Module::kCore);
  SetEvents<Attributes>(core, kMarkEx, kRangeStartEx, kRangePushEx);
  SetEvents<const char*>(core, kMarkA, kRangeStartA, kRangePushA);
  SetEvents<const wchar_t*>(core, kMarkW, kRangeStartW, kRangePushW);
  core.Set(kRangeEnd, [](uint64_t id) { EndRange(nullptr, id); });
  core.Set(kRangePop, [] { return PopRange(nullptr); });

  const ModuleTable core2(callbacks, Module::kCore2);
  core2.Set(kDomainMarkEx,
            [](Domain domain, Attributes event) { Mark(domain, NameOf(event, domain)); });
  core2.Set(kDomainRangeStartEx, [](Domain domain, Attributes event) {
    return StartRange(domain, NameOf(event, domain));
  });
  core2.Set(kDomainRangePushEx, [](Domain domain, Attributes event) {
    const int level = PushRange(domain, NameOf(event, domain));
    if (event != nullptr && event->size >= sizeof(*event) &&
        event->payload_type == kExtendedPayload) [[unlikely]] {
      SendNcclPayload(domain, reinterpret_cast<const Payload*>(event->payload),
                      event->payload_count);
    }
    return level;
  });
  core2.Set(kDomainRangeEnd, EndRange);
  core2.Set(kDomainRangePop, PopRange);
  core2.Set(kDomainResourceCreate,
            [](Domain, const ResourceAttributes* resource) { return NameResource(resource); });

  SetNames<char>(callbacks);
  SetNames<wchar_t>(callbacks);
}

// By CUpti_nvtx_api_trace_cbid, from 8 on.
enum Relayed : uint8_t { kPushA, kPushW, kPushEx, kPop };

int Relay(Relayed which, const void* parameter, int depth) {
  constexpr std::array kNames{"nvtxRangePushA", "nvtxRangePushW", "nvtxRangePushEx",
                              "nvtxRangePop"};
  if (const auto listener = nvtx_listener.load()) {
    listener(8 + which, kNames[which], static_cast<const void*>(&parameter), &depth);
  }
  return depth;
}

// Proton sends NVTX to the library that holds CUPTI's functions, which for it is this one. It then
// expects the pushes and pops of the libraries that first use NVTX while that is so.
void RelayIfRedirected(const Callbacks& callbacks) {
  const char* path = std::getenv("NVTX_INJECTION64_PATH");
  if (path == nullptr || !std::string_view(path).ends_with(WARPGLASS_CORE_FILE)) return;
  const ModuleTable core(callbacks, Module::kCore);
  core.Set(kRangePushA,
           [](const char* name) { return Relay(kPushA, name, PushRange(nullptr, NameOf(name))); });
  core.Set(kRangePushW, [](const wchar_t* name) {
    return Relay(kPushW, name, PushRange(nullptr, NameOf(name)));
  });
  core.Set(kRangePushEx, [](Attributes event) {
    return Relay(kPushEx, event, PushRange(nullptr, NameOf(event)));
  });
  core.Set(kRangePop, [] { return Relay(kPop, nullptr, PopRange(nullptr)); });
}

}  // namespace

// Returning 0 turns the caller's NVTX functions into no-ops.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(GetExportTable get_table) {
  const auto* callbacks = static_cast<const Callbacks*>(get_table(kCallbacksTable));
  if (callbacks == nullptr || callbacks->struct_size < sizeof(Callbacks)) return 0;
  if (!IsWanted()) return 0;
  is_in_nvtx = true;
  Install(*callbacks);
  RelayIfRedirected(*callbacks);
  return 1;
}

}  // namespace wg::probe::nvtx
