#include "store/call_role.h"

#include <gmock/gmock.h>

#include "support/paths.h"
#include "support/trace_builder.h"

namespace wg::store {
namespace {

TEST(CallRole, FollowsFromTheNameInAnyApi) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"cuLaunchKernelEx", "launch"},
      {"clEnqueueNDRangeKernel", "launch"},
      {"cudaMemcpy", "copy"},
      {"hipMemcpyDtoHAsync", "async copy"},
      {"cuCtxSynchronize", "device sync"},
      {"clFinish", "stream sync"},
      {"hipEventSynchronize", "event sync"},
      {"cudaStreamQuery", "stream poll"},
      {"cuEventQuery", "event poll"},
      {"cudaEventRecordWithFlags", "event record"},
      {"cuStreamWaitEvent", "stream wait"},
      {"cuGreenCtxRecordEvent", "context record"},
      {"cuCtxWaitEvent", "context wait"},
      {"cudaLaunchHostFunc", "host function"},
      {"cuStreamWaitValue32", "value wait"},
      {"cudaMallocAsync", "allocate"},
      {"cudaFree", "free"},
      {"cuMemFreeAsync", "async free"},
      {"cuModuleLoadData", "load"},
      {"cudaGraphAddMemcpyNode", "other"},
      {"", "other"}};
  for (const auto& [name, role] : cases) EXPECT_EQ(WordFor(RoleOfCall(name)), role) << name;
}

TEST(CallRole, AStoredRoleIsKeptAndItsIdIsItsNumber) {
  const Trace trace = test::TraceBuilder().Add(CallRow{.name = "submit", .role = "launch"}).Build();
  EXPECT_EQ(static_cast<CallRole>(ReadAll<CallRow>(trace).at(0).role.id), CallRole::kLaunch);
}

TEST(CallRole, AFileWithoutTheColumnsGetsRolesAndWarpSizes) {
  const Trace trace = Trace::Open(test::SourcePath("tests/store/fixtures/v1_tour.wg"));
  std::map<std::string_view, int> alone, with_names;
  Scan<CallRow>(trace, Columns(&CallRow::role),
                [&](const CallRow& row) { ++alone[row.role.view]; });
  for (const CallRow& row : ReadAll<CallRow>(trace))
    ++with_names[WordFor(RoleOfCall(row.name.view))];
  EXPECT_EQ(alone, with_names);
  EXPECT_GT(alone["launch"], 0);
  EXPECT_EQ(ReadAll<DeviceRow>(trace).at(0).warp_size, 32);
}

}  // namespace
}  // namespace wg::store
