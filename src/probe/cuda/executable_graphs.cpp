#include "probe/cuda/executable_graphs.h"

#include <algorithm>
#include <utility>

#include "probe/cuda/call_parameters.h"
#include "probe/cuda/peer_copies.h"

namespace wg::probe::cuda {
namespace {

// Headers before CUDA 12.3 lack it.
constexpr int kConditionalNode = 13;

}  // namespace

ExecutableGraphs::ExecutableGraphs(const nvidia::Cupti& cupti, const DriverCalls& driver,
                                   const LoadedKernels& kernels)
    : cupti_(cupti), driver_(driver), kernels_(kernels) {
  cupti.library.Bind("cuptiGetGraphNodeId", get_node_id_);
}

ExecutableGraphs::Contents ExecutableGraphs::Read(CUgraph graph) const {
  Contents contents;
  ReadInto(contents, graph);
  // A free node gives only the address.
  std::unordered_map<uint64_t, uint64_t> sizes;
  for (wire::NodeMemory& node : contents.memory) {
    if (node.is_free != 0) node.bytes = sizes[node.address];
    sizes[node.address] = node.bytes;
  }
  return contents;
}

void ExecutableGraphs::ReadInto(Contents& contents, CUgraph graph) const {
  size_t count = 0;
  if (driver_.get_nodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return;
  std::vector<CUgraphNode> nodes(count);
  if (driver_.get_nodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return;
  for (CUgraphNode node : nodes) ReadNode(contents, node);
}

void ExecutableGraphs::ReadNode(Contents& contents, CUgraphNode node) const {
  contents.nodes.push_back(IdOf(node));
  wire::LaunchTraits& traits = contents.traits;
  CUgraphNodeType type{};
  if (driver_.get_node_type(node, &type) != CUDA_SUCCESS) return;
  switch (static_cast<int>(type)) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      if (kernels_.any_launcher() && MayLaunchMore(node)) traits.may_launch_more = true;
      return;
    case CU_GRAPH_NODE_TYPE_GRAPH:
      if (CUgraph child = nullptr; driver_.get_child_graph(node, &child) == CUDA_SUCCESS) {
        ReadInto(contents, child);
      }
      return;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      if (CUDA_MEM_ALLOC_NODE_PARAMS of{}; driver_.get_allocation(node, &of) == CUDA_SUCCESS) {
        contents.memory.push_back({.address = of.dptr, .bytes = of.bytesize});
      }
      return;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      if (CUdeviceptr address = 0; driver_.get_free(node, &address) == CUDA_SUCCESS) {
        contents.memory.push_back({.is_free = true, .address = address});
      }
      return;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      if (CUDA_BATCH_MEM_OP_NODE_PARAMS of{};
          driver_.get_memory_operations(node, &of) == CUDA_SUCCESS &&
          CountValueWaits({of.paramArray, of.count}) > 0) {
        traits.stall = wire::Role::kValueWait;
      }
      return;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      contents.may_copy_between_gpus |= MayCopyBetweenGpus(node);
      return;
    case CU_GRAPH_NODE_TYPE_HOST: traits.stall = wire::Role::kHostFunction; return;
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT: traits.stall = wire::Role::kSemaphoreWait; return;
    case kConditionalNode:
      traits.has_conditional_nodes = true;
      contents.may_copy_between_gpus = true;  // Its body cannot be read.
      return;
    default: return;
  }
}

// A kernel whose name cannot be had may be any.
bool ExecutableGraphs::MayLaunchMore(CUgraphNode kernel_node) const {
  CUDA_KERNEL_NODE_PARAMS kernel{};
  if (driver_.get_function_name == nullptr ||
      driver_.get_kernel(kernel_node, &kernel) != CUDA_SUCCESS) {
    return true;
  }
  const char* name = nullptr;
  const CUresult result = kernel.func != nullptr ? driver_.get_function_name(&name, kernel.func)
                                                 : driver_.get_kernel_name(&name, kernel.kern);
  return result != CUDA_SUCCESS || kernels_.Find(name).traits.may_launch_more;
}

bool ExecutableGraphs::MayCopyBetweenGpus(CUgraphNode copy_node) const {
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_HOST, .dstMemoryType = CU_MEMORYTYPE_HOST};
  if (driver_.get_copy(copy_node, &copy) != CUDA_SUCCESS) return true;
  if (copy.srcMemoryType == CU_MEMORYTYPE_HOST || copy.dstMemoryType == CU_MEMORYTYPE_HOST)
    return false;
  return copy.srcMemoryType == CU_MEMORYTYPE_ARRAY || copy.dstMemoryType == CU_MEMORYTYPE_ARRAY ||
         MayBeOnAnotherGpu(driver_, copy.srcDevice) || MayBeOnAnotherGpu(driver_, copy.dstDevice);
}

uint32_t ExecutableGraphs::IdOf(CUgraphExec executable) const {
  uint32_t id = 0;
  cupti_.library.Call(CUPTI_ERROR_NOT_SUPPORTED, "cuptiGetGraphExecId", executable, &id);
  return id;
}

void ExecutableGraphs::Add(CUgraphExec executable, Contents contents) {
  contents.traits.graph = IdOf(executable);
  auto shared = std::make_shared<const Contents>(std::move(contents));
  const std::lock_guard lock(mutex_);
  graphs_[executable] = {std::move(shared)};
}

void ExecutableGraphs::Remove(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  graphs_.erase(executable);
}

std::shared_ptr<const ExecutableGraphs::Contents> ExecutableGraphs::Find(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  const auto found = graphs_.find(executable);
  if (found == graphs_.end()) return nullptr;
  Known& known = found->second;
  if (std::exchange(known.may_be_gone, false) && IdOf(executable) != known.contents->traits.graph) {
    graphs_.erase(found);
    return nullptr;
  }
  return known.contents;
}

bool ExecutableGraphs::empty() const {
  const std::lock_guard lock(mutex_);
  return graphs_.empty();
}

bool ExecutableGraphs::AnyHasConditionalNodes() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(graphs_, [](const auto& each) {
    return each.second.contents->traits.has_conditional_nodes != 0;
  });
}

void ExecutableGraphs::OnDetached() {
  const std::lock_guard lock(mutex_);
  for (auto& [executable, known] : graphs_) known.may_be_gone = true;
}

uint64_t ExecutableGraphs::IdOf(CUgraphNode node) const {
  uint64_t id = 0;
  if (get_node_id_ != nullptr) get_node_id_(node, &id);
  return id;
}

}  // namespace wg::probe::cuda
