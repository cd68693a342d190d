// Catches the program's ways to CUPTI: calls that the loader binds, and lookups with dlsym. CUPTI
// serves one client and does not tell it of others, so the probe has to stand between the two
// (see probe/cuda/guest/routing.h).
#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>

#include "lookups.h"
#include "os/cpu/glibc_version.h"
#include "shim.h"

enum { kNotSupported = 27 };  // CUptiResult

typedef void* (*Lookup)(void* handle, const char* name);
// Each wrapped function takes up to six integers or pointers.
typedef int (*CuptiFunction)(void*, void*, void*, void*, void*, void*);

// The dlsym that the program would have reached without us, which may be another tool's wrapper.
static Lookup NextLookup(void) {
  static _Atomic Lookup next;
  if (next == NULL) {
    const Lookup of_libc = dlvsym(RTLD_NEXT, "dlsym", WARPGLASS_FIRST_GLIBC);
    next = of_libc(RTLD_NEXT, "dlsym");
  }
  return next;
}

static int IsInShim(const void* address) {
  Dl_info found;
  Dl_info ours;
  return dladdr(address, &found) != 0 && dladdr(IsInShim, &ours) != 0 &&
         found.dli_fbase == ours.dli_fbase;
}

static void* FindIn(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == NULL) return NULL;
  void* function = NextLookup()(handle, name);
  dlclose(handle);
  return function != NULL && !IsInShim(function) ? function : NULL;
}

// The function that `caller` would have reached without us. Python loads libraries into scopes of
// their own, where RTLD_NEXT does not look.
static void* FindFor(const void* caller, const char* name) {
  void* function = NextLookup()(RTLD_NEXT, name);
  Dl_info origin;
  if (function == NULL && dladdr(caller, &origin) != 0) function = FindIn(origin.dli_fname, name);
  return function;
}

// A profiler may start before CUDA does, so the probe may have to be loaded here.
static void* Route(const char* name, void* found, const void* caller) {
  const char* path = getenv("WARPGLASS_PROBE");
  void* probe = path != NULL ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
  const WarpglassCuptiRoute route =
      probe != NULL ? NextLookup()(probe, WARPGLASS_CUPTI_ROUTE_NAME) : NULL;
  void* routed = route != NULL ? route(name, found, caller) : found;
  dlerror();
  return routed;
}

static void* LookUpCupti(void* handle, const char* name, const void* caller) {
  void* found = handle == RTLD_NEXT ? NULL : NextLookup()(handle, name);
  const int is_global = handle == RTLD_DEFAULT || handle == RTLD_NEXT;
  if (found != NULL ? IsInShim(found) : is_global) {
    found = FindFor(caller, name);
    // Failing again leaves the message that the program may ask dlerror for.
    if (found == NULL) NextLookup()(RTLD_NEXT, name);
  }
  return found != NULL ? Route(name, found, caller) : NULL;
}

// The loader takes the meaning of RTLD_NEXT and RTLD_DEFAULT from its return address, so other
// names must be passed on by a jump. The build optimises this file for that.
WARPGLASS_SHIM_EXPORT void* dlsym(void* restrict handle, const char* restrict name) {
  if (StartsWith(name, "cupti")) return LookUpCupti(handle, name, __builtin_return_address(0));
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT && MayMakeGraphs(name))
    return WrapGraphMaker(name, NextLookup()(handle, name));
  return NextLookup()(handle, name);
}

static CuptiFunction Bind(const char* name, const void* caller) {
  void* found = FindFor(caller, name);
  if (found == NULL) found = FindIn("libcupti.so.13", name);
  if (found == NULL) found = FindIn("libcupti.so.12", name);
  dlerror();
  return found != NULL ? Route(name, found, caller) : NULL;
}

#define WRAP(name)                                                                              \
  WARPGLASS_SHIM_EXPORT int cupti##name(void* a, void* b, void* c, void* d, void* e, void* f) { \
    static _Atomic CuptiFunction bound;                                                         \
    if (bound == NULL) bound = Bind(__func__, __builtin_return_address(0));                     \
    return bound != NULL ? bound(a, b, c, d, e, f) : kNotSupported;                             \
  }

// Those that the probe answers.
WRAP(Subscribe)
WRAP(Subscribe_v2)
WRAP(Unsubscribe)
WRAP(EnableCallback)
WRAP(EnableDomain)
WRAP(EnableAllDomains)
WRAP(GetCallbackState)
WRAP(Finalize)
WRAP(GetTimestamp)
WRAP(SetThreadIdType)
WRAP(ActivityEnable)
WRAP(ActivityEnable_v2)
WRAP(ActivityEnableAndDump)
WRAP(ActivityEnableContext)
WRAP(ActivityEnableDriverApi)
WRAP(ActivityEnableRuntimeApi)
WRAP(ActivityDisable)
WRAP(ActivityDisableContext)
WRAP(ActivityFlush)
WRAP(ActivityFlushAll)
WRAP(ActivityGetAttribute)
WRAP(ActivitySetAttribute)
WRAP(ActivityRegisterCallbacks)
WRAP(ActivityRegisterCallbacks_v2)
WRAP(ActivityRegisterTimestampCallback)
WRAP(PCSamplingEnable)
WRAP(PCSamplingDisable)
WRAP(PmSamplingEnable)
WRAP(PmSamplingDisable)
WRAP(ProfilerBeginSession)
WRAP(ProfilerEndSession)
WRAP(RangeProfilerEnable)
WRAP(RangeProfilerDisable)
WRAP(SassMetricsSetConfig)
WRAP(SassMetricsUnsetConfig)

// The rest of what a profiler calls, in case it is linked with another copy than the one in use.
WRAP(ActivityConfigureUnifiedMemoryCounter)
WRAP(ActivityEnableCudaEventDeviceTimestamps)
WRAP(ActivityEnableLatencyTimestamps)
WRAP(ActivityFlushPeriod)
WRAP(ActivityGetNextRecord)
WRAP(ActivityGetNumDroppedRecords)
WRAP(ActivityPopExternalCorrelationId)
WRAP(ActivityPushExternalCorrelationId)
WRAP(GetContextId)
WRAP(GetDeviceId)
WRAP(GetGraphExecId)
WRAP(GetGraphId)
WRAP(GetGraphNodeId)
WRAP(GetStreamId)
WRAP(GetStreamIdEx)
WRAP(PCSamplingGetConfigurationAttribute)
WRAP(PCSamplingGetData)
WRAP(PCSamplingGetNumStallReasons)
WRAP(PCSamplingGetStallReasons)
WRAP(PCSamplingSetConfigurationAttribute)
WRAP(PCSamplingStart)
WRAP(PCSamplingStop)
WRAP(PmSamplingCounterDataGetSampleInfo)
WRAP(PmSamplingCounterDataImageInitialize)
WRAP(PmSamplingDecodeData)
WRAP(PmSamplingGetCounterDataInfo)
WRAP(PmSamplingGetCounterDataSize)
WRAP(PmSamplingSetConfig)
WRAP(PmSamplingStart)
WRAP(PmSamplingStop)
WRAP(ProfilerBeginPass)
WRAP(ProfilerDeInitialize)
WRAP(ProfilerDisableProfiling)
WRAP(ProfilerEnableProfiling)
WRAP(ProfilerEndPass)
WRAP(ProfilerFlushCounterData)
WRAP(ProfilerInitialize)
WRAP(ProfilerIsPassCollected)
WRAP(ProfilerPopRange)
WRAP(ProfilerPushRange)
WRAP(ProfilerSetConfig)
WRAP(ProfilerUnsetConfig)
WRAP(RangeProfilerCounterDataGetRangeInfo)
WRAP(RangeProfilerCounterDataImageInitialize)
WRAP(RangeProfilerDecodeData)
WRAP(RangeProfilerGetCounterDataInfo)
WRAP(RangeProfilerGetCounterDataSize)
WRAP(RangeProfilerPopRange)
WRAP(RangeProfilerPushRange)
WRAP(RangeProfilerSetConfig)
WRAP(RangeProfilerStart)
WRAP(RangeProfilerStop)
WRAP(SassMetricsDisable)
WRAP(SassMetricsEnable)
WRAP(SassMetricsFlushData)
WRAP(SassMetricsGetDataProperties)
