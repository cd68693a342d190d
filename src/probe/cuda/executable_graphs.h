#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "nvidia/cupti.h"
#include "probe/cuda/driver_calls.h"
#include "probe/cuda/loaded_kernels.h"
#include "wire/records.h"

namespace wg::probe::cuda {

// What each executable graph holds that its activity records will not show. An executable graph
// cannot be asked, so the graph that it is made from is read when it is instantiated.
class ExecutableGraphs {
 public:
  struct Contents {
    wire::LaunchTraits traits{};
    std::vector<wire::NodeMemory> memory;  // In the order in which the nodes were made.
    std::vector<uint64_t> nodes;           // CUPTI's ids, in that order too.
    bool may_copy_between_gpus = false;
  };

  ExecutableGraphs(const nvidia::Cupti& cupti, const DriverCalls& driver,
                   const LoadedKernels& kernels);

  Contents Read(CUgraph graph) const;
  void Add(CUgraphExec executable, Contents contents);
  void Remove(CUgraphExec executable);
  // Null if it is not known.
  std::shared_ptr<const Contents> Find(CUgraphExec executable);
  bool empty() const;
  bool AnyHasConditionalNodes() const;
  // While CUPTI is detached, a graph may be destroyed unseen, and its handle given to another.
  void OnDetached();
  // 0 if CUPTI will not say.
  uint64_t IdOf(CUgraphNode node) const;

 private:
  struct Known {
    std::shared_ptr<const Contents> contents;
    bool may_be_gone = false;
  };

  uint32_t IdOf(CUgraphExec executable) const;
  bool MayCopyBetweenGpus(CUgraphNode copy_node) const;
  void ReadInto(Contents& contents, CUgraph graph) const;
  void ReadNode(Contents& contents, CUgraphNode node) const;
  bool MayLaunchMore(CUgraphNode kernel_node) const;

  const nvidia::Cupti& cupti_;
  const DriverCalls& driver_;
  const LoadedKernels& kernels_;
  decltype(&cuptiGetGraphNodeId) get_node_id_ = nullptr;
  mutable std::mutex mutex_;
  std::unordered_map<CUgraphExec, Known> graphs_;
};

}  // namespace wg::probe::cuda
