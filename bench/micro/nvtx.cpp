// What a push and pop cost together, through the real probe library. The target for NVTX is 60 ns.
// `TwoTimeStamps` is the part of that which no profiler can avoid.
#include <benchmark/benchmark.h>

#include <array>
#include <cstdio>

#include "fake_recorder.h"
#include "os/library.h"
#include "probe/nvtx/payload_abi.h"
#include "warpglass/warpglass.h"

namespace wg::bench {
namespace {

namespace nvtx = probe::nvtx;

const FakeRecorder* recorder;

// The tables that NVTX's headers would keep in the program, which then need not be installed.
constexpr unsigned kSlots = 16;
std::array<std::array<nvtx::Function, kSlots>, 8> functions;
std::array<nvtx::Function, kSlots> payload_functions;

int GetModuleTable(nvtx::Module module, nvtx::Function*** table, unsigned* size) {
  static std::array<std::array<nvtx::Function*, kSlots>, functions.size()> slots;
  const auto index = static_cast<size_t>(module);
  for (unsigned id = 0; id < kSlots; ++id) slots[index][id] = &functions[index][id];
  *table = slots[index].data();
  *size = kSlots;
  return 1;
}

bool Inject() {
  static constexpr nvtx::Callbacks kCallbacks{sizeof(nvtx::Callbacks), GetModuleTable};
  const auto probe = os::Library::Load(WARPGLASS_PROBE_PATH);
  int (*initialize)(nvtx::GetExportTable) = nullptr;
  int (*extend)(const nvtx::ExtensionModule*) = nullptr;
  nvtx::ExtensionSegment segment{0, payload_functions.size(), payload_functions.data()};
  const nvtx::ExtensionModule payloads{
      3, sizeof(payloads), nvtx::kPayloadModule, nvtx::kOldestPayloadVersion, 1, &segment};
  return probe && probe->Bind("InitializeInjectionNvtx2", initialize) &&
         probe->Bind("InitializeInjectionNvtxExtension", extend) &&
         initialize([](uint32_t) -> const void* { return &kCallbacks; }) != 0 &&
         extend(&payloads) != 0;
}

template <class Result, class... Arguments>
Result Call(nvtx::Module module, unsigned id, Arguments... arguments) {
  const nvtx::Function function = functions[static_cast<size_t>(module)][id];
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

void Measure(benchmark::State& state, auto push_and_pop) {
  const uint64_t before = recorder->drained_bytes();
  for ([[maybe_unused]] auto iteration : state) push_and_pop();
  os::SleepNs(20 * os::kMillisecondNs);
  if (recorder->dropped_records() != 0) state.SkipWithError("records were dropped");
  state.counters["drained_bytes"] = {static_cast<double>(recorder->drained_bytes() - before),
                                     benchmark::Counter::kAvgIterations};
}

void TwoTimeStamps(benchmark::State& state) {
  const bool use_tsc = os::HasStableTsc();
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(os::ReadTicks(use_tsc));
    benchmark::DoNotOptimize(os::ReadTicks(use_tsc));
  }
}
BENCHMARK(TwoTimeStamps);

void PushPop(benchmark::State& state) {
  Measure(state, [] {
    Call<int>(nvtx::Module::kCore, nvtx::kRangePushA, "decoder.layer.attention");
    Call<int>(nvtx::Module::kCore, nvtx::kRangePop);
  });
}
BENCHMARK(PushPop);

void PushPopInDomain(benchmark::State& state) {
  constexpr nvtx::Module kCore2 = nvtx::Module::kCore2;
  const auto* domain = Call<const void*>(kCore2, nvtx::kDomainCreateA, "library");
  const nvtx::EventAttributes event{
      .size = sizeof(event),
      .message = {nvtx::MessageType::kRegistered,
                  Call<const void*>(kCore2, nvtx::kDomainRegisterStringA, domain,
                                    "decoder.layer.attention")}};
  Measure(state, [&] {
    Call<int>(kCore2, nvtx::kDomainRangePushEx, domain, &event);
    Call<int>(kCore2, nvtx::kDomainRangePop, domain);
  });
}
BENCHMARK(PushPopInDomain);

// NCCL's range around a collective. In the domain "NCCL" it becomes a row of `collectives`, and in
// any other only a range. The target for the difference is 1 us.
void Collective(benchmark::State& state, const char* domain_name) {
  constexpr nvtx::Module kCore2 = nvtx::Module::kCore2;
  const auto* domain = Call<const void*>(kCore2, nvtx::kDomainCreateA, domain_name);
  constexpr uint64_t kUint64 = 18;
  const std::array<nvtx::SchemaEntry, 2> entries{
      {{.type = kUint64, .name = "NCCL communicator ID"},
       {.type = kUint64, .name = "Message size [bytes]", .offset = 8}}};
  const nvtx::SchemaAttributes schema{
      .type = nvtx::SchemaType::kStatic, .entries = entries.data(), .entry_count = entries.size()};
  const auto register_schema =
      reinterpret_cast<uint64_t (*)(const void*, const nvtx::SchemaAttributes*)>(
          payload_functions[nvtx::kPayloadSchemaRegister]);
  std::array<uint64_t, 2> fields{};
  const nvtx::Payload payload{register_schema(domain, &schema), sizeof(fields),
                              reinterpret_cast<const char*>(fields.data())};
  const nvtx::EventAttributes event{
      .size = sizeof(event),
      .payload_type = nvtx::kExtendedPayload,
      .payload_count = 1,
      .payload = reinterpret_cast<uint64_t>(&payload),
      .message = {
          nvtx::MessageType::kRegistered,
          Call<const void*>(kCore2, nvtx::kDomainRegisterStringA, domain, "ncclAllReduce")}};
  uint64_t calls = 0;
  Measure(state, [&] {
    ++calls;
    fields = {1 + calls % 4, 1024 * (1 + calls % 25)};  // Communicators and sizes take turns.
    Call<int>(kCore2, nvtx::kDomainRangePushEx, domain, &event);
    Call<int>(kCore2, nvtx::kDomainRangePop, domain);
  });
}
BENCHMARK_CAPTURE(Collective, AsRange, "library");
BENCHMARK_CAPTURE(Collective, Recorded, "NCCL");

void Scope() { WARPGLASS_SCOPE("decoder.layer.attention"); }

// It has to run before the next one, which gives the SDK a probe for good.
void SdkScopeNotRecorded(benchmark::State& state) {
  Measure(state, [] { Scope(); });
}
BENCHMARK(SdkScopeNotRecorded);

void SdkScope(benchmark::State& state) {
  warpglass_detail_load(WARPGLASS_PROBE_PATH);
  Measure(state, [] { Scope(); });
}
BENCHMARK(SdkScope);

}  // namespace
}  // namespace wg::bench

int main(int argc, char** argv) {
  const wg::bench::FakeRecorder recorder;
  wg::bench::recorder = &recorder;
  if (!wg::bench::Inject()) {
    std::fprintf(stderr, "cannot start the probe %s\n", WARPGLASS_PROBE_PATH);
    return 1;
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
