#include "os/launch/process_tree.h"

#include <csignal>
#include <string>
#include <vector>

#include "base/text.h"
#include "os/file.h"

namespace wg::os {

void ProcessTree::Update(pid_t root, pid_t spared) {
  // ChildrenOf would miss what other threads than the first have started.
  std::map<pid_t, std::vector<pid_t>> children;
  for (const std::string& folder : Glob("/proc/[0-9]*")) {
    const pid_t pid = std::stoi(std::string(FileName(folder)));
    if (const auto status = StatusOfProcess(pid)) children[status->parent].push_back(pid);
  }
  const auto forget_ended = [&] {
    std::erase_if(members_, [](const auto& member) { return member.second.Ended(); });
  };
  forget_ended();
  std::vector<pid_t> parents;
  if (root != 0) parents.push_back(root);
  for (const auto& [pid, watch] : members_) parents.push_back(pid);
  for (size_t i = 0; i < parents.size(); ++i) {
    for (const pid_t child : children[parents[i]]) {
      if (child != spared && members_.try_emplace(child, child).second) parents.push_back(child);
    }
  }
  forget_ended();
}

void ProcessTree::Signal(int signal) {
  std::erase_if(members_, [&](const auto& member) { return kill(member.first, signal) != 0; });
}

}  // namespace wg::os
