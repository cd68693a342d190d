// Uses NVTX's payload extension in the way that its argument names, and prints the levels that
// NVTX returns.
#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <nvtx3/nvToolsExtSemanticsTime.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr uint64_t kMessage = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE;
constexpr uint64_t kString = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING;

nvtxDomainHandle_t domain = nullptr;

void Print(int level) { std::printf("%d ", level); }

nvtxEventAttributes_t Event(const char* text) {
  return {.version = NVTX_VERSION,
          .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
          .messageType = text != nullptr ? NVTX_MESSAGE_TYPE_ASCII : NVTX_MESSAGE_UNKNOWN,
          .message = {.ascii = text}};
}

uint64_t Register(const char* name, const std::vector<nvtxPayloadSchemaEntry_t>& entries) {
  const nvtxPayloadSchemaAttr_t schema{.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME |
                                                    NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE |
                                                    NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                                    NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
                                       .name = name,
                                       .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
                                       .entries = entries.data(),
                                       .numEntries = entries.size()};
  return nvtxPayloadSchemaRegister(domain, &schema);
}

// A payload with a number and the event's message.
class Named {
 public:
  explicit Named(const char* text) : fields_{1, text} {}
  operator const nvtxPayloadData_t*() const { return &payload_; }

 private:
  static uint64_t Schema() {
    static const uint64_t id =
        Register("named", {{.type = NVTX_PAYLOAD_ENTRY_TYPE_INT}, {kMessage, kString}});
    return id;
  }

  struct {
    int number;
    const char* text;
  } fields_;
  nvtxPayloadData_t payload_{Schema(), sizeof(fields_), &fields_};
};

// As NCCL marks its set-up calls, but with a schema that was never registered.
void LikeNccl() {
  const int value = 1;
  const nvtxPayloadData_t payload{NVTX_PAYLOAD_SCHEMA_ID_STATIC_START, sizeof(value), &value};
  const nvtxEventAttributes_t init = Event("init");
  const nvtxEventAttributes_t reduce = Event("reduce");
  Print(nvtxDomainRangePushEx(domain, &init));
  usleep(10'000);
  Print(nvtxRangePopPayload(domain, &payload, 1));
  Print(nvtxDomainRangePushEx(domain, &reduce));
  Print(nvtxDomainRangePop(domain));
}

// NCCL's ranges, with the labels that it gives to their fields.
void Collectives() {
  domain = nvtxDomainCreateA("NCCL");
  const auto schema = [](const char* second, const char* third) {
    constexpr uint64_t kType = NVTX_PAYLOAD_ENTRY_TYPE_UINT64;
    return Register("call", {{.type = kType, .name = "NCCL communicator ID"},
                             {.type = kType, .name = second, .offset = 8},
                             {.type = kType, .name = third, .offset = 16}});
  };
  const uint64_t creation = schema("No. of ranks", "Rank");
  const uint64_t collective = schema("Message size [bytes]", "Reduction operation");
  const uint64_t message = schema("Bytes", "Peer rank");
  const auto call = [](const char* name, uint64_t id = 0, std::array<uint64_t, 3> fields = {}) {
    const nvtxPayloadData_t payload{id, sizeof(fields), fields.data()};
    nvtxEventAttributes_t event = Event(name);
    // A new communicator's name is known only at the end.
    const bool at_end = std::string(name).starts_with("ncclComm");
    if (id != 0 && !at_end) {
      event.payloadType = NVTX_PAYLOAD_TYPE_EXT;
      event.reserved0 = 1;
      event.payload.ullValue = reinterpret_cast<uint64_t>(&payload);
    }
    nvtxDomainRangePushEx(domain, &event);
    at_end ? nvtxRangePopPayload(domain, &payload, 1) : nvtxDomainRangePop(domain);
  };
  call("ncclCommInitRankConfig", creation, {0xab, 4, 3});
  call("ncclAllReduce", collective, {0xab, 1000});
  std::thread([&] { call("ncclAllGather", collective, {0xab, 50}); }).join();
  call("ncclGroupStart");
  call("ncclSend", message, {0xab, 64, 1});
  call("ncclRecv", message, {0xab, 32, 2});
  call("ncclGroupEnd");
  call("ncclAllReduce", collective, {0xab, 4});
}

void Forms() {
  Print(nvtxDomainIsEnabled(domain));
  nvtxMarkPayload(domain, Named("mark"), 1);
  Print(nvtxRangePushPayload(domain, Named("outer"), 1));
  Print(nvtxRangePushPayload(domain, Named("popped plainly"), 1));
  Print(nvtxDomainRangePop(domain));
  Print(nvtxRangePushPayload(domain, Named("first name"), 1));
  Print(nvtxRangePopPayload(domain, Named("renamed by its pop"), 1));
  Print(nvtxRangePopPayload(domain, nullptr, 0));

  nvtxDomainRangeEnd(domain, nvtxRangeStartPayload(domain, Named("ended plainly"), 1));
  const nvtxEventAttributes_t plain = Event("started plainly");
  nvtxRangeEndPayload(domain, nvtxDomainRangeStartEx(domain, &plain), Named(nullptr), 1);
  const nvtxRangeId_t id = nvtxRangeStartPayload(domain, Named("first name"), 1);
  std::thread([&] { nvtxRangeEndPayload(domain, id, Named("renamed by its end"), 1); }).join();

  const Named attached("attached to an event");
  nvtxEventAttributes_t event = Event(nullptr);
  event.payloadType = NVTX_PAYLOAD_TYPE_EXT;
  event.reserved0 = 1;
  event.payload.ullValue =
      reinterpret_cast<uint64_t>(static_cast<const nvtxPayloadData_t*>(attached));
  nvtxDomainMarkEx(domain, &event);

  nvtxMarkPayload(domain, Named(nullptr), 1);
  const nvtxPayloadData_t text{kString, SIZE_MAX, "just a string"};
  nvtxMarkPayload(domain, &text, 1);
  nvtxCounterSampleInt64(domain, 1, 1);  // Another extension, which is not recorded.
}

struct Span {
  int64_t start;
  int64_t end;
  const char* name;
};

uint64_t RegisterSpan(uint64_t time_domain) {
  const nvtxSemanticsTime_t time{{sizeof(time), NVTX_SEMANTIC_ID_TIME_V1, 1}, time_domain};
  const auto edge = [&](uint64_t which) {
    return nvtxPayloadSchemaEntry_t{.flags = NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP | which,
                                    .type = NVTX_PAYLOAD_ENTRY_TYPE_INT64,
                                    .semantics = &time.header};
  };
  return Register("span", {edge(NVTX_PAYLOAD_ENTRY_FLAG_RANGE_BEGIN),
                           edge(NVTX_PAYLOAD_ENTRY_FLAG_RANGE_END),
                           {kMessage, kString}});
}

void Submit(uint64_t schema, const Span& span) {
  const nvtxPayloadData_t payload{schema, sizeof(span), &span};
  nvtxEventSubmit(domain, &payload, 1);
}

// Each event that can be placed lies inside the range "around".
void Deferred() {
  nvtxRangePushA("around");
  usleep(2000);
  const int64_t now = nvtxTimestampGet();
  timespec wall{};
  clock_gettime(CLOCK_REALTIME, &wall);
  const int64_t wall_ns = wall.tv_sec * 1'000'000'000 + wall.tv_nsec;
  usleep(2000);
  nvtxRangePop();

  const uint64_t by_tool = RegisterSpan(NVTX_TIMESTAMP_TYPE_TOOL_PROVIDED);
  Submit(by_tool, {now, now + 1000, "single"});
  const std::array<Span, 2> spans{{{now, now + 1000, "batched"}, {now, now + 1000, "batched"}}};
  const nvtxEventBatch_t batch{by_tool, sizeof(spans), spans.data()};
  nvtxEventBatchSubmit(domain, &batch);
  const nvtxTimeDomainAttr_t clock{.timestampTypeId =
                                       NVTX_TIMESTAMP_TYPE_CPU_CLOCK_GETTIME_REALTIME};
  Submit(RegisterSpan(nvtxTimeDomainRegister(domain, &clock)), {wall_ns, wall_ns + 1000, "wall"});

  const nvtxPayloadData_t instant{
      Register("instant", {{NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP | NVTX_PAYLOAD_ENTRY_FLAG_MARK,
                            NVTX_PAYLOAD_ENTRY_TYPE_INT64}}),
      sizeof(now), &now};
  nvtxEventSubmit(domain, &instant, 1);

  Submit(by_tool, {1, 2, "before the run"});
  Submit(RegisterSpan(NVTX_TIMESTAMP_TYPE_GPU_GLOBALTIMER), {now, now, "on a device's clock"});
}

}  // namespace

int main(int, char** argv) {
  domain = nvtxDomainCreateA("library");
  const std::map<std::string, void (*)()> scenes{{"like-nccl", LikeNccl},
                                                 {"collectives", Collectives},
                                                 {"forms", Forms},
                                                 {"deferred", Deferred}};
  scenes.at(argv[1])();
  return 0;
}
