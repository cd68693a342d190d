#include <gmock/gmock.h>

#include "expect_same.h"
#include "os/clock.h"
#include "probe/nvtx/payload_abi.h"
#include "support/by_name.h"
#include "support/traced.h"

#ifdef WARPGLASS_HAS_NVTX_PAYLOADS
#include <fmt/core.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <nvtx3/nvToolsExtSemanticsTime.h>
#endif

namespace wg::test {
namespace {

using store::MarkRow;
using store::RangeRow;

class NvtxPayloads : public testing::Test {
 protected:
  void SetUp() override {
#ifndef WARPGLASS_HAS_NVTX_PAYLOADS
    GTEST_SKIP() << "the NVTX headers are missing, or older than those of CUDA 13";
#endif
  }

  static Command Scene(const char* name) { return {BuildPath("tests/nvtx/nvtx_payloads"), name}; }
};

TEST_F(NvtxPayloads, APopWithAPayloadClosesAPlainPush) {
  const Traced run(Scene("like-nccl"));
  EXPECT_EQ(run.outcome.out, "0 0 0 0 ");
  ASSERT_EQ(CountByName<RangeRow>(run.trace), (NameCounts{{"init", 1}, {"reduce", 1}}));
  const auto init = FirstNamed<RangeRow>(run.trace, "init");
  EXPECT_GE(init.end_ns, init.start_ns + 9 * os::kMillisecondNs);
  EXPECT_LE(init.end_ns, FirstNamed<RangeRow>(run.trace, "reduce").start_ns);
}

TEST_F(NvtxPayloads, NcclsCallsBecomeCollectivesInTheOrderOfAllThreads) {
  const Traced run(Scene("collectives"));
  auto calls = run.All<store::CollectiveRow>();
  std::ranges::sort(calls, {}, &store::CollectiveRow::start_ns);
  std::string text;
  for (const store::CollectiveRow& call : calls) {
    EXPECT_EQ(call.communicator.view, "00000000000000ab");
    text += fmt::format("{} {} of {}{}\n", call.name.view, call.sequence, call.bytes,
                        call.peer != store::kNull ? fmt::format(" with {}", call.peer) : "");
  }
  ASSERT_EQ(text,
            "AllReduce 1 of 1000\nAllGather 2 of 200\nSend 1 of 64 with 1\nRecv 1 of 32 with 2\n"
            "AllReduce 3 of 4\n");
  EXPECT_EQ(calls[2].end_ns, calls[3].end_ns) << "both end with their group";
  EXPECT_EQ(run.All<store::CommunicatorRow>().at(0).size, 4);
  EXPECT_EQ(run.All<store::ProcessRow>().at(0).rank, 3);
}

TEST_F(NvtxPayloads, EveryFormMixesWithThePlainOnes) {
  const Traced run(Scene("forms"));
  EXPECT_EQ(run.outcome.out, "1 0 1 1 1 1 0 ");
  EXPECT_EQ(CountByName<RangeRow>(run.trace), (NameCounts{{"outer", 1},
                                                          {"popped plainly", 1},
                                                          {"renamed by its pop", 1},
                                                          {"ended plainly", 1},
                                                          {"started plainly", 1},
                                                          {"renamed by its end", 1}}));
  for (const RangeRow& range : run.All<RangeRow>()) {
    EXPECT_GE(range.end_ns, range.start_ns) << range.name.view;
    EXPECT_EQ(range.domain.view, "library");
  }
  EXPECT_EQ(
      CountByName<MarkRow>(run.trace),
      (NameCounts{{"mark", 1}, {"attached to an event", 1}, {"named", 1}, {"just a string", 1}}));
}

TEST_F(NvtxPayloads, DeferredEventsArePlacedOrCounted) {
  const Traced run(Scene("deferred"));
  EXPECT_EQ(CountByName<RangeRow>(run.trace),
            (NameCounts{{"around", 1}, {"single", 1}, {"batched", 2}, {"wall", 1}}));
  const auto around = FirstNamed<RangeRow>(run.trace, "around");
  for (const RangeRow& range : run.All<RangeRow>()) {
    if (range.name.view == "around") continue;
    EXPECT_GT(range.start_ns, around.start_ns) << range.name.view;
    EXPECT_LT(range.end_ns, around.end_ns) << range.name.view;
    EXPECT_EQ(range.end_ns - range.start_ns, 1000);
  }
  EXPECT_EQ(FirstNamed<MarkRow>(run.trace, "instant").time_ns,
            FirstNamed<RangeRow>(run.trace, "single").start_ns);
  EXPECT_EQ(run.Diagnostics()["deferred_event_untimed"], 2);
}

#ifdef WARPGLASS_HAS_NVTX_PAYLOADS
#define EXPECT_SLOT(name) EXPECT_SAME(k##name, NVTX3EXT_CBID_nvtx##name)
#define EXPECT_FIELD(ours, field, theirs, their_field) \
  EXPECT_EQ(offsetof(ours, field), offsetof(theirs, their_field))

// The scenes above prove those that are not listed.
TEST_F(NvtxPayloads, IdsAndLayoutsAreThoseOfTheRealHeaders) {
  using namespace probe::nvtx;
  EXPECT_SLOT(PayloadEnumRegister);
  EXPECT_SLOT(ScopeRegister);
  EXPECT_SAME(kFirstStaticId, NVTX_PAYLOAD_SCHEMA_ID_STATIC_START);
  EXPECT_SAME(kFirstDynamicId, NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START);
  EXPECT_SAME(kIsPointer, NVTX_PAYLOAD_ENTRY_FLAG_POINTER);
  EXPECT_SAME(kIsOffset,
              NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_BASE | NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_HERE);
  EXPECT_SAME(kFixedArray, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE);
  EXPECT_SAME(kTerminatedArray, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED);
  EXPECT_SAME(kArrayWithLengthEntry, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_LENGTH_INDEX);
  EXPECT_SAME(kUtf32String, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF32);
  EXPECT_SAME(kRegisteredString, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE);
  EXPECT_SAME(kHasStaticSize, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE);
  EXPECT_SAME(kHasPacking, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT);
  EXPECT_SAME(kHasSchemaId, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID);
  EXPECT_SAME(kHasEnumSize, NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE);
  EXPECT_SAME(kHasEnumId, NVTX_PAYLOAD_ENUM_ATTR_FIELD_SCHEMA_ID);
  EXPECT_SAME(SchemaType::kDynamic, NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC);
  EXPECT_SAME(TimestampType::kTsc, NVTX_TIMESTAMP_TYPE_CPU_TSC);
  EXPECT_SAME(TimestampType::kBoottime, NVTX_TIMESTAMP_TYPE_CPU_CLOCK_GETTIME_BOOTTIME);
  EXPECT_SAME(TimestampType::kTimespecGet, NVTX_TIMESTAMP_TYPE_C_TIMESPEC_GET);
  EXPECT_SAME(TimestampType::kSteadyClock, NVTX_TIMESTAMP_TYPE_CPP_STEADY_CLOCK);
  EXPECT_SAME(TimestampType::kSystemClock, NVTX_TIMESTAMP_TYPE_CPP_SYSTEM_CLOCK);

  EXPECT_FIELD(SchemaEntry, length, nvtxPayloadSchemaEntry_t, arrayOrUnionDetail);
  EXPECT_FIELD(SchemaEntry, offset, nvtxPayloadSchemaEntry_t, offset);
  EXPECT_FIELD(SchemaAttributes, static_size, nvtxPayloadSchemaAttr_t, payloadStaticSize);
  EXPECT_FIELD(SchemaAttributes, packing, nvtxPayloadSchemaAttr_t, packAlign);
  EXPECT_FIELD(SchemaAttributes, id, nvtxPayloadSchemaAttr_t, schemaId);
  EXPECT_FIELD(EnumAttributes, size, nvtxPayloadEnumAttr_t, sizeOfEnum);
  EXPECT_FIELD(EnumAttributes, id, nvtxPayloadEnumAttr_t, schemaId);
  EXPECT_FIELD(ScopeAttributes, id, nvtxScopeAttr_t, scopeId);
  EXPECT_FIELD(TimeDomainAttributes, id, nvtxTimeDomainAttr_t, timeDomainId);

  const auto& types = NVTX_EXT_PAYLOAD_VERSIONED_ID(nvtxExtPayloadTypeInfo);
  for (uint64_t type = 1; type < NVTX_PAYLOAD_ENTRY_TYPE_INFO_ARRAY_SIZE; ++type) {
    if (types[type].size == 0) continue;  // The compiler lacks it.
    EXPECT_EQ(ScalarBytes(type), types[type].size) << type;
    EXPECT_EQ(ScalarBytes(type), types[type].align) << type;
  }
}
#endif

}  // namespace
}  // namespace wg::test
