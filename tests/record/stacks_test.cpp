#include <gmock/gmock.h>

#include <random>

#include "model/call_stacks.h"
#include "record/script.h"
#include "record/stacks/own_code.h"
#include "symbols/host/host_symbols.h"
#include "wire/stack_records.h"

namespace wg::record {
namespace {

using namespace store;
using namespace std::string_view_literals;
using test::kStart;
using test::Recorded;
using test::Script;

constexpr uint32_t kMain = Script::kThread;
constexpr uint32_t kAutograd = kMain + 1;

// Defines a stack of one Python frame, and says that the lane's next record has it.
Script& AtLine(Script& script, uint32_t lane, uint64_t line, uint32_t caller = 0) {
  return script
      .Send(lane, wire::Frame{.language = wire::Language::kPython, .key = line, .place = line},
            "f\0/a.py"sv)
      .Send(lane, wire::Stack{.key = line}, {reinterpret_cast<const char*>(&line), sizeof(line)})
      .Send(lane, wire::AtStack{.caller = caller, .key = line});
}

TEST(StackAssembler, ANodeCapturedInABackwardPassKeepsItsStackAndBothOrigins) {
  constexpr uint64_t kCaptured = uint64_t{1} << 32, kCopy = uint64_t{2} << 32;
  Script script;
  // The main thread's lane is read first, though its copy came later.
  script.Send(kMain, wire::GraphNode{.ticks = kStart + 20, .node = kCopy, .original = kCaptured});
  AtLine(script, kMain, 9).Call(wire::Role::kGraphLaunch, 1, 30);
  script.Send(kAutograd, wire::ThreadName{.thread = kAutograd}, "pt_autograd_0");
  AtLine(script, kAutograd, 5, kMain)
      .Send(kAutograd, wire::GraphNode{.ticks = kStart + 10, .node = kCaptured});
  for (const uint32_t node : {0, 1}) {
    script.Send(wire::kResultsLane,
                wire::Kernel{.name = 1,
                             .work = {kStart + 50, kStart + 60, 1, 7, 2, 1, wire::Api::kDriver},
                             .graph_node = node});
  }
  const Recorded run = script.End();
  const model::CallStacks stacks(run.trace);
  const auto kernels = run.All<KernelRow>();
  EXPECT_EQ(stacks.OwnFrame(0, kernels.at(0).stack)->Place(), "a.py:5");
  EXPECT_EQ(stacks.OwnFrame(0, kernels.at(1).stack)->Place(), "a.py:9")
      << "Its capture was not seen.";
  const auto origins = run.All<OriginRow>();
  ASSERT_EQ(origins.size(), 2U);
  EXPECT_EQ(std::tuple(origins[0].thread, origins[0].time_ns), std::tuple(kMain, kNull));
  EXPECT_EQ(std::tuple(origins[1].origin, origins[1].thread, origins[1].time_ns, origins[1].parent),
            std::tuple(kernels[0].origin, kAutograd, kStart + 10, origins[0].origin));
}

TEST(StackAssembler, AGuessAtTheCallerOfBackwardIsReported) {
  Script script;
  script.Send(kAutograd, wire::ThreadName{.thread = kAutograd}, "pt_autograd_0");
  uint32_t correlation = 0;
  for (const uint32_t lane : {kMain, kAutograd, kMain + 2, kAutograd}) {
    ++correlation;
    script.Call(wire::Role::kLaunch, correlation, 100 * correlation, {}, lane)
        .Ran(correlation, 900, 910);
  }
  EXPECT_THAT(script.End().Diagnostics(),
              testing::ElementsAre(testing::Pair("backward_caller_guessed", 1)));
}

TEST(StackAssembler, AnOperatorHasItsShapesAndEqualSamplesShareARow) {
  Script script;
  script.Send(kMain, wire::Operator{.window = 1, .ticks = kStart}, "aten::mm\0[[2], [3]]"sv)
      .Send(kMain, wire::Pop{.window = 1, .ticks = kStart + 5});
  for (uint64_t i = 0; i < 5; ++i) {
    script.Send(kMain, wire::CpuSample{.thread = 9,
                                       .start_ticks = kStart + i,
                                       .end_ticks = kStart + i + 1,
                                       .blocked = i >= 3});
  }
  const Recorded run = script.End();
  const RangeRow range = run.All<RangeRow>().at(0);
  EXPECT_EQ(std::tuple(range.name.view, range.kind.view, range.detail.view),
            std::tuple("aten::mm"sv, "operator"sv, "[[2], [3]]"sv));
  const auto samples = run.All<CpuSampleRow>();
  ASSERT_EQ(samples.size(), 2U);
  EXPECT_EQ(std::tuple(samples[1].state.view, samples[1].start_ns, samples[1].end_ns),
            std::tuple("blocked"sv, kStart + 3, kStart + 5));
}

TEST(StackAssembler, AnyRecordsGiveATree) {
  std::mt19937_64 random(3);
  Script script;
  const auto key = [&] { return random() % 50; };
  for (int round = 0; round < 2000; ++round) {
    std::array<uint64_t, 6> keys{};
    std::ranges::generate(keys, key);
    const std::string_view bytes(reinterpret_cast<const char*>(keys.data()),
                                 random() % sizeof(keys));
    script
        .Send(kMain,
              wire::Frame{.language = static_cast<wire::Language>(random() % 4),
                          .key = key(),
                          .place = random()},
              bytes)
        .Send(kMain, wire::Stack{.key = random()}, bytes)
        .Send(kMain, wire::GraphNode{.ticks = random(),
                                     .node = key() | uint64_t{1} << 32,
                                     .original = key() | uint64_t{1} << 32})
        .Send(wire::kResultsLane,
              wire::Kernel{.work = {.graph = 1}, .graph_node = static_cast<uint32_t>(key())});
  }
  const auto rows = script.End().All<StackRow>();
  EXPECT_GT(rows.size(), 100U);
  for (const StackRow& row : rows) ASSERT_LT(row.parent, row.stack);
}

TEST(OwnCode, IsWhatNoPackageInstalled) {
  for (const char* path :
       {"/home/me/train.py", "/app/lib/model.py", "/src/include/solver.h", "<string>"})
    EXPECT_TRUE(IsOwnSource(path)) << path;
  for (const char* path :
       {"/env/lib/python3.12/site-packages/torch/nn/module.py", "/env/lib/python3.12/queue.py",
        "<frozen importlib._bootstrap>", "/usr/include/c++/12/thread",
        "/opt/cuda-13/targets/x86_64-linux/include/cuda_runtime.h",
        "/tmp/tmpxft_0000-6_a.cudafe1.stub.c", "/tmp/torchinductor_me/ab/c.py"}) {
    EXPECT_FALSE(IsOwnSource(path)) << path;
  }
  EXPECT_TRUE(IsOwnModule("/home/me/libcurve.so"));
  EXPECT_FALSE(IsOwnModule("/env/lib/libcublasLt.so.13"));
  EXPECT_TRUE(IsKernelOfStub("ns::scale", "__device_stub__ZN2ns5scaleEPf"));
  EXPECT_TRUE(IsKernelOfStub("ns::fill<…>", "ns::__wrapper__device_stub_fill<…>"));
  EXPECT_FALSE(IsKernelOfStub("main", "__device_stub__Z11main_kernelPf"));
}

TEST(HostSymbols, NamesAreShort) {
  EXPECT_EQ(symbols::ShortFunctionName("_ZNSt6vectorIiSaIiEE9push_backERKi.cold"),
            "std::vector<…>::push_back");
  EXPECT_EQ(symbols::ShortFunctionName("_ZN1AIN1BIiEEElsEi"), "A<…>::operator<<");
}

TEST(HostSymbols, AFileThatIsMissingOrDamagedGivesOneNamelessFrame) {
  const test::TempDir folder;
  const std::string program = test::ReadFile("/bin/sh");
  symbols::HostSymbols symbols;
  std::vector<std::string> paths{folder / "absent", folder.path(), "/dev/null"};
  for (const size_t size : {0, 3, 70, 5000})
    test::WriteFile(paths.emplace_back(folder / std::to_string(size)), program.substr(0, size));
  for (const std::string& path : paths) {
    const auto frames = symbols.Resolve(path, 0x5000, true);
    ASSERT_EQ(frames.size(), 1U) << path;
    EXPECT_EQ(frames[0].symbol + frames[0].file, "") << path;
  }
}

}  // namespace
}  // namespace wg::record
