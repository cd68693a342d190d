// The parameters of CUPTI's counter functions. They are declared here because toolkits before 12.6
// lack their headers, while the CUPTI that is found at run time may well have the functions.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nvidia/inspect/abi.h"

namespace wg::nvidia::abi {

struct Head {
  size_t size = 0;  // Up to the end of the last field, which is how CUPTI tells versions apart.
  void* reserved = nullptr;
};

template <class Item>
struct Sized {
  size_t size = 0;
  Item* data = nullptr;
};
template <class Item>
struct Counted {
  Item* data = nullptr;
  size_t size = 0;
};
using Names = Counted<const char* const>;

inline constexpr int kCounter = 0, kThroughput = 2;  // The first and last type of metric.
inline constexpr int kAutoRange = 1, kUserRange = 2;
inline constexpr int kApplicationReplay = 1, kKernelReplay = 2;
inline constexpr int kTriggerByCycles = 0, kTriggerByTime = 1;
inline constexpr int kImageFull = 1;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and declarations.
#define WG_PARAMETERS(Name, last, ...)                                             \
  struct Name {                                                                    \
    static constexpr const char* kFunction = "cupti" #Name;                        \
    static constexpr size_t Size() { return offsetof(Name, last) + sizeof(last); } \
    Head head;                                                                     \
    __VA_ARGS__;                                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WG_PARAMETERS(ProfilerInitialize, head, static_assert(true));
WG_PARAMETERS(DeviceGetChipName, chip, size_t device; const char* chip);

WG_PARAMETERS(ProfilerHostGetSupportedChips, chips, Sized<const char* const> chips);
WG_PARAMETERS(ProfilerHostInitialize, host,
  int engine; const char* chip; const uint8_t* availability; void* host);
WG_PARAMETERS(ProfilerHostDeinitialize, host, void* host);
WG_PARAMETERS(ProfilerHostGetBaseMetrics, names, void* host; int type; Names names);
WG_PARAMETERS(ProfilerHostGetSubMetrics, endings,
  void* host; int type; const char* name; Sized<const char* const> endings);
WG_PARAMETERS(ProfilerHostGetMetricProperties, type,
  void* host; const char* name; const char* description; const char* hardware; const char* unit;
  int type);
WG_PARAMETERS(ProfilerHostConfigAddMetrics, names, void* host; Names names);
WG_PARAMETERS(ProfilerHostGetConfigImageSize, size, void* host; size_t size);
WG_PARAMETERS(ProfilerHostGetConfigImage, config, void* host; Sized<char> config);
WG_PARAMETERS(ProfilerHostGetNumOfPasses, passes, Sized<char> config; size_t passes);
WG_PARAMETERS(ProfilerHostEvaluateToGpuValues, values,
  void* host; Counted<const char> image; size_t index; Names names; double* values);

WG_PARAMETERS(RangeProfilerEnable, object, void* context; void* object);
WG_PARAMETERS(RangeProfilerDisable, object, void* object);
WG_PARAMETERS(RangeProfilerGetCounterDataSize, size,
  void* object; Names names; size_t ranges; uint32_t tree_nodes; size_t size);
WG_PARAMETERS(RangeProfilerCounterDataImageInitialize, image, void* object; Sized<char> image);
WG_PARAMETERS(RangeProfilerSetConfig, target_level,
  void* object; Sized<const char> config; Sized<char> image; int range; int replay; size_t ranges;
  uint16_t levels; uint16_t first_level; size_t pass; uint16_t target_level);
WG_PARAMETERS(RangeProfilerStart, object, void* object);
WG_PARAMETERS(RangeProfilerStop, all_submitted,
  void* object; size_t pass; size_t target_level; uint8_t all_submitted);
WG_PARAMETERS(RangeProfilerPushRange, name, void* object; const char* name);
WG_PARAMETERS(RangeProfilerPopRange, object, void* object);
WG_PARAMETERS(RangeProfilerDecodeData, dropped, void* object; size_t dropped);
WG_PARAMETERS(RangeProfilerGetCounterDataInfo, ranges, Counted<const char> image; size_t ranges);

WG_PARAMETERS(PmSamplingEnable, object, size_t device; void* object);
WG_PARAMETERS(PmSamplingDisable, object, void* object);
WG_PARAMETERS(PmSamplingSetConfig, keep_latest,
  void* object; Sized<const char> config; size_t buffer_bytes; uint64_t interval; int trigger;
  int keep_latest);
WG_PARAMETERS(PmSamplingGetCounterDataSize, size,
  void* object; Names names; uint32_t samples; size_t size);
WG_PARAMETERS(PmSamplingCounterDataImageInitialize, image, void* object; Sized<char> image);
WG_PARAMETERS(PmSamplingStart, object, void* object);
WG_PARAMETERS(PmSamplingStop, object, void* object);
WG_PARAMETERS(PmSamplingDecodeData, overflow,
  void* object; Counted<char> image; int stop_reason; uint8_t overflow);
WG_PARAMETERS(PmSamplingGetCounterDataInfo, completed,
  Counted<const char> image; size_t total; size_t populated; size_t completed);
WG_PARAMETERS(PmSamplingCounterDataGetSampleInfo, end_ns,
  void* object; Counted<const char> image; size_t index; uint64_t start_ns; uint64_t end_ns);

WG_PARAMETERS(PCSamplingEnable, context, void* context);
WG_PARAMETERS(PCSamplingDisable, context, void* context);
WG_PARAMETERS(PCSamplingStart, context, void* context);
WG_PARAMETERS(PCSamplingStop, context, void* context);
WG_PARAMETERS(PCSamplingGetNumStallReasons, count, void* context; size_t* count);
WG_PARAMETERS(PCSamplingGetStallReasons, names,
  void* context; Sized<uint32_t> reasons; char** names);
WG_PARAMETERS(PCSamplingSetConfigurationAttribute, attributes,
  void* context; Sized<PcAttribute> attributes);
WG_PARAMETERS(PCSamplingGetData, data, void* context; void* data);

WG_PARAMETERS(SassMetricsGetProperties, metric,
  const char* chip; const char* name; SassMetric metric);
WG_PARAMETERS(SassMetricsSetConfig, device, Sized<SassConfig> configs; uint32_t device);
WG_PARAMETERS(SassMetricsEnable, lazy, void* context; uint8_t lazy);
WG_PARAMETERS(SassMetricsDisable, dropped, void* context; size_t dropped);
WG_PARAMETERS(SassMetricsGetDataProperties, instances,
  void* context; size_t records; size_t instances);
// CUPTI's size for this one leaves out its last field.
WG_PARAMETERS(SassMetricsFlushData, instances,
  void* context; size_t records; size_t instances; SassRecord* data);
// clang-format on

#undef WG_PARAMETERS

}  // namespace wg::nvidia::abi
