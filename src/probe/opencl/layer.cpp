// The entry points that the OpenCL loader calls in a library named by OPENCL_LAYERS.
#include <algorithm>
#include <array>
#include <bit>

#include "probe/guard.h"
#include "probe/opencl/dispatch.h"
#include "probe/session.h"
#include "probe/stacks/stacks.h"
#include "probe/standby.h"

namespace wg::probe::opencl {
namespace {

constexpr size_t kEntries = sizeof(cl_icd_dispatch) / sizeof(void*);
using Entries = std::array<void*, kEntries>;

cl_icd_dispatch layer;

void Install(const cl_icd_dispatch& target, size_t entries, wire::ApiDetail detail) {
  std::memcpy(&driver, &target, entries * sizeof(void*));
  disguised = driver;
  InstallDisguise(disguised);
  layer = disguised;
  if (detail == wire::ApiDetail::kAll) InstallBookkeepingCalls(layer);
  if (detail != wire::ApiDetail::kNone) InstallPlainCalls(layer);
  InstallLaunches(layer);
  InstallTransfers(layer);
  InstallAllocations(layer);

  // What the loader lacks stays lacking.
  const auto below = std::bit_cast<Entries>(driver);
  auto ours = std::bit_cast<Entries>(layer);
  for (size_t i = 0; i < kEntries; ++i) {
    if (below[i] == nullptr) ours[i] = nullptr;
  }
  layer = std::bit_cast<cl_icd_dispatch>(ours);
}

}  // namespace
}  // namespace wg::probe::opencl

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                size_t param_value_size,
                                                                void* param_value,
                                                                size_t* param_value_size_ret) {
  static constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  static constexpr auto kName = std::to_array("Warpglass");
  const auto answer = [&](const auto& value) {
    return wg::probe::opencl::Answer(&value, sizeof(value), param_value_size, param_value,
                                     param_value_size_ret);
  };
  if (param_name == CL_LAYER_API_VERSION) return answer(kVersion);
  return param_name == CL_LAYER_NAME ? answer(kName) : CL_INVALID_VALUE;
}

// After an error the loader goes on without this layer.
extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(
    cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
    const cl_icd_dispatch** layer_dispatch_ret) {
  using namespace wg::probe;
  if (target_dispatch == nullptr || num_entries_ret == nullptr || layer_dispatch_ret == nullptr) {
    return CL_INVALID_VALUE;
  }
  if (!IsWanted()) return CL_INVALID_OPERATION;
  Session* session = Session::Get();
  if (is_in_opencl.exchange(true)) {
    // Named twice, the layer would call itself for ever.
    if (session != nullptr &&
        target_dispatch->clEnqueueNDRangeKernel != opencl::layer.clEnqueueNDRangeKernel) {
      Guarded([&] {
        session->Notify(wg::wire::Severity::kWarning, "opencl_second_loader",
                        "The process loaded the OpenCL loader a second time. Calls through the "
                        "second are not recorded. Have all its libraries use one libOpenCL.");
      });
    }
    return CL_INVALID_OPERATION;
  }
  *num_entries_ret = std::min<cl_uint>(num_entries, opencl::kEntries);
  // A program that records itself may ask for other calls the next time.
  const bool is_settled = session != nullptr && !session->began_late();
  opencl::Install(*target_dispatch, *num_entries_ret,
                  is_settled ? session->settings().api : wg::wire::ApiDetail::kAll);
  *layer_dispatch_ret = &opencl::layer;
  if (session != nullptr) stacks::Start(*session);
  return CL_SUCCESS;
}
