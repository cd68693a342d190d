// Holds our copies of the layouts of PC sampling and SASS metrics to one release's headers.
#include <cupti_version.h>

#if CUPTI_API_VERSION >= 24
#include <cupti_pcsampling.h>
#include <cupti_sass_metrics.h>

#include "nvidia/counters/abi.h"

using namespace wg::nvidia::abi;

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): the arguments are names.
#define AT(Ours, our_field, Theirs, field) \
  static_assert(offsetof(Ours, our_field) == offsetof(Theirs, field))
#define LAST(Ours, our_field, Theirs, field) \
  AT(Ours, our_field, Theirs, field);        \
  static_assert(sizeof(Ours) == sizeof(Theirs))
#define PC_CALL(Name, Theirs) static_assert(PCSampling##Name::Size() == CUpti_PCSampling##Theirs)
#define SASS_CALL(Name, Theirs) \
  static_assert(SassMetrics##Name::Size() == CUpti_SassMetrics##Theirs##_Params_STRUCT_SIZE)

AT(PcRecord, offset, CUpti_PCSamplingPCData, pcOffset);
AT(PcRecord, symbol, CUpti_PCSamplingPCData, functionName);
LAST(PcRecord, stalls, CUpti_PCSamplingPCData, stallReason);
AT(PcData, dropped, CUpti_PCSamplingData, droppedSamples);
AT(PcData, count, CUpti_PCSamplingData, totalNumPcs);
AT(PcData, records, CUpti_PCSamplingData, pPcData);
LAST(PcData, overflow, CUpti_PCSamplingData, hardwareBufferFull);
LAST(PcStall, samples, CUpti_PCSamplingStallReason, samples);
LAST(PcAttribute, words, CUpti_PCSamplingConfigurationInfo, attributeData);
LAST(CubinChecksum, cubin, CUpti_GetCubinCrcParams, cubin);
AT(SassRecord, cubin, CUpti_SassMetrics_Data, cubinCrc);
AT(SassRecord, offset, CUpti_SassMetrics_Data, pcOffset);
LAST(SassRecord, values, CUpti_SassMetrics_Data, pInstanceValues);
LAST(SassConfig, granularity, CUpti_SassMetrics_Config, outputGranularity);
LAST(SassMetricsFlushData, data, CUpti_SassMetricsFlushData_Params, pMetricsData);
PC_CALL(Enable, EnableParamsSize);
PC_CALL(Start, StartParamsSize);
PC_CALL(GetNumStallReasons, GetNumStallReasonsParamsSize);
PC_CALL(GetStallReasons, GetStallReasonsParamsSize);
PC_CALL(SetConfigurationAttribute, ConfigurationInfoParamsSize);
PC_CALL(GetData, GetDataParamsSize);
SASS_CALL(GetProperties, _GetProperties);
SASS_CALL(SetConfig, SetConfig);
SASS_CALL(Enable, Enable);
SASS_CALL(Disable, Disable);
SASS_CALL(GetDataProperties, GetDataProperties);
SASS_CALL(FlushData, FlushData);
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)
#endif
