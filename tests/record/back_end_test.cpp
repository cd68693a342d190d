#include <gmock/gmock.h>

#include "record/script.h"

namespace wg::test {
namespace {

// The recorder has never heard of it.
TEST(BackEnd, ANewOneIsRecordedAsItAnnouncesItself) {
  constexpr auto kNew = static_cast<wire::Api>(3);
  Script script;
  script.Launch(1, 100).Ran(1, 200, 300);
  script
      .Send(wire::kDefinitionsLane, wire::BackEnd{.api = kNew,
                                                  .name = {"hip"},
                                                  .call_api = {"hip runtime"},
                                                  .clock = wire::Clock::kHost,
                                                  .id_space = 2,
                                                  .first_device = 2048,
                                                  .warp_size = 64})
      .Send(wire::kDefinitionsLane, wire::Device{.device = 2048 + 5, .api = kNew}, "MI300")
      .Send(Script::kThread, wire::Enter{.api = kNew,
                                         .role = wire::Role::kLaunch,
                                         .ticks = kStart + 400,
                                         .correlation = 1,
                                         .name = 1})
      .Send(Script::kThread, wire::Exit{.ticks = kStart + 410})
      .Send(wire::kResultsLane,
            wire::Kernel{.name = 1, .work = {kStart + 500, kStart + 600, 1, 1, 0, 2048 + 5, kNew}});
  const Recorded trace = script.Wait(os::kSecondNs).End();

  const store::DeviceRow device = trace.Named<store::DeviceRow>("MI300").at(0);
  EXPECT_EQ(device.device, 5);
  EXPECT_EQ(device.api.view, "hip");
  EXPECT_EQ(device.warp_size, 64);
  const auto calls = trace.All<store::CallRow>();
  EXPECT_EQ(calls.at(1).api.view, "hip runtime");
  EXPECT_NE(calls.at(1).correlation, calls.at(0).correlation);
  const store::KernelRow kernel = trace.All<store::KernelRow>().at(1);
  EXPECT_EQ(kernel.correlation, calls.at(1).correlation);
  EXPECT_EQ(kernel.start_ns, kStart + 500);
  EXPECT_EQ(kernel.device, 5);
  EXPECT_EQ(kernel.registers, store::kNull);
}

}  // namespace
}  // namespace wg::test
