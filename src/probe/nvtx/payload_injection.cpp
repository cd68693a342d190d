// NVTX's payload extension has its own forms of push, pop, start, end and mark, which a program may
// mix with the plain ones: NCCL opens a range with nvtxDomainRangePushEx and closes it with
// nvtxRangePopPayload.
#include "probe/annotations.h"
#include "probe/nvtx/deferred.h"
#include "probe/nvtx/nccl.h"
#include "probe/nvtx/payload_abi.h"
#include "probe/nvtx/schemas.h"
#include "probe/session.h"
#include "probe/standby.h"

namespace wg::probe::nvtx {
namespace {

void InstallPayloadFunctions(const ExtensionSegment& segment) {
  // `function` has the signature of the NVTX function. Older headers have fewer slots.
  const auto set = [&](PayloadId id, auto function) {
    if (id < segment.slot_count) segment.slots[id] = reinterpret_cast<Function>(+function);
  };
  set(kPayloadSchemaRegister, RegisterSchema);
  set(kPayloadEnumRegister, RegisterEnum);
  set(kScopeRegister, [](Domain, const ScopeAttributes* scope) {
    return scope != nullptr ? ChosenOrNewId(scope->id) : 0;
  });
  set(kDomainIsEnabled, [](Domain) { return uint8_t{1}; });

  set(kMarkPayload, [](Domain domain, const Payload* payloads, size_t count) {
    Mark(domain, ReadPayloads(domain, payloads, count).name());
  });
  set(kRangePushPayload, [](Domain domain, const Payload* payloads, size_t count) {
    return PushRange(domain, ReadPayloads(domain, payloads, count).name());
  });
  set(kRangePopPayload, [](Domain domain, const Payload* payloads, size_t count) {
    SendNcclPayload(domain, payloads, count);
    return PopAndRenameRange(domain, ReadPayloads(domain, payloads, count).message);
  });
  set(kRangeStartPayload, [](Domain domain, const Payload* payloads, size_t count) {
    return StartRange(domain, ReadPayloads(domain, payloads, count).name());
  });
  set(kRangeEndPayload, [](Domain domain, uint64_t id, const Payload* payloads, size_t count) {
    EndAndRenameRange(domain, id, ReadPayloads(domain, payloads, count).message);
  });

  set(kTimestampGet, os::NowNs);
  set(kTimeDomainRegister, RegisterTimeDomain);
  set(kEventSubmit, SubmitEvent);
  set(kEventBatchSubmit, SubmitBatch);
}

}  // namespace

// Called once for each extension that a library uses. Returning 0 turns that extension's functions
// into no-ops, as for the counter and memory extensions.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(
    const ExtensionModule* module) {
  if (module == nullptr || module->size < sizeof(ExtensionModule)) return 0;
  if (module->id != kPayloadModule || module->segment_count == 0) return 0;
  if (!IsWanted()) return 0;
  if (module->compatibility < kOldestPayloadVersion ||
      module->compatibility > kNewestPayloadVersion) {
    Session* session = Session::Get();
    if (session == nullptr) return 0;
    Guarded([&] {
      session->Notify(wire::Severity::kWarning, "nvtx_payload_version",
                      "A library uses a version of NVTX's payload extension that is not known, so "
                      "ranges that it opens or closes with a payload are missing or left open.");
    });
    return 0;
  }
  InstallPayloadFunctions(module->segments[0]);
  return 1;
}

}  // namespace wg::probe::nvtx
