#include "collectives/operation.h"

#include <gtest/gtest.h>

namespace wg::collectives {
namespace {

using enum Operation;

TEST(Operations, AreKnownInEverySpelling) {
  EXPECT_EQ(OperationNamed("ncclAllReduce"), kAllReduce);
  EXPECT_EQ(OperationNamed("_allgather_base"), kAllGather);
  EXPECT_EQ(OperationNamed("nccl:reduce_scatter_tensor_coalesced"), kReduceScatter);
  EXPECT_EQ(OperationNamed("MPI_Alltoallv"), kAllToAll);
  EXPECT_EQ(OperationNamed("MPI_Bcast"), kBroadcast);
  EXPECT_EQ(OperationNamed("ncclReduce"), kReduce);
  EXPECT_EQ(OperationNamed("MPI_Sendrecv"), kSendRecv);
  EXPECT_EQ(OperationNamed("init"), std::nullopt);
}

TEST(Operations, KernelsOfVendorsAndFrameworksCommunicate) {
  const std::pair<const char*, Operation> kernels[] = {
      {"ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)", kAllReduce},
      {"ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclDevComm*)", kSendRecv},
      {"ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)", kOther},
      {"rccl_main_kernel(ncclDevComm*, unsigned long, ncclWork*)", kOther},
      {"void vllm::cross_device_reduce_1stage<__half, 2>(vllm::RankData*)", kAllReduce},
      {"void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>()", kAllReduce},
      {"void tensorrt_llm::kernels::oneShotAllReduceKernel<half, 2>(Params)", kAllReduce},
      {"void deep_ep::intranode::dispatch<8, 768>(int4*)", kOther}};
  for (const auto& [name, operation] : kernels)
    EXPECT_EQ(OperationOfKernel(name), operation) << name;
}

TEST(Operations, KernelsThatOnlySoundAlikeCompute) {
  for (const char* name :
       {"void at::native::reduce_kernel<512, 1>(Op)",
        "void at::native::vectorized_gather_kernel<16>()",
        "void softmax<BlockAllReduce<Max>>(float*)", "triton_poi_fused_add_all_reduce_0",
        "small_reduce_kernel", "void deep_ep::layout::get_dispatch_layout<256>(long*)",
        "broadcast_add", "scatter_add"}) {
    EXPECT_EQ(OperationOfKernel(name), std::nullopt) << name;
  }
}

TEST(Operations, BusBandwidthIsThatOfNcclTests) {
  EXPECT_DOUBLE_EQ(BusFactor(kAllReduce, 8), 2 * 7.0 / 8);
  for (const Operation each : {kAllGather, kReduceScatter, kAllToAll})
    EXPECT_DOUBLE_EQ(BusFactor(each, 4), 0.75);
  for (const Operation each : {kBroadcast, kReduce, kSendRecv}) EXPECT_EQ(BusFactor(each, 4), 1);
}

}  // namespace
}  // namespace wg::collectives
