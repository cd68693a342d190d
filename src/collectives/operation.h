// What a collective does, and how libraries and their kernels name that.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wg::collectives {

enum class Operation : uint8_t {
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kAllToAll,
  kBarrier,
  kOther,  // A kernel whose name does not tell.
  kBroadcast,
  kReduce,
  kGather,
  kScatter,
  kSend,
  kRecv,
  kSendRecv,
  kWait,  // MPI's calls that start or finish a request.
};

// As in the column `name` of the table `collectives`. Empty for kOther.
std::string_view NameOf(Operation operation);
// From any spelling, such as "ncclAllReduce", "_allgather_base" or "MPI_Alltoallv".
std::optional<Operation> OperationNamed(std::string_view name);

// No rank can finish it before the last one has begun.
inline bool NeedsAll(Operation operation) { return operation <= Operation::kOther; }
inline bool IsMessage(Operation operation) {
  return operation >= Operation::kSend && operation <= Operation::kSendRecv;
}
// NCCL counts its size by one rank's part.
inline bool HasParts(Operation operation) {
  using enum Operation;
  return operation == kAllGather || operation == kReduceScatter || operation == kAllToAll ||
         operation == kGather || operation == kScatter;
}

// The share of a tensor that crosses each rank's link, as nccl-tests defines it for its bus
// bandwidth.
double BusFactor(Operation operation, int64_t ranks);

// Nothing unless the kernel moves data between ranks: NCCL's, its ports', and those of vLLM,
// SGLang, TensorRT-LLM, PyTorch, DeepEP, NVSHMEM and the like.
std::optional<Operation> OperationOfKernel(std::string_view name);
inline bool IsCommunication(std::string_view name) { return OperationOfKernel(name).has_value(); }

}  // namespace wg::collectives
