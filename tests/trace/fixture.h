#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

#include "os/process_info.h"
#include "support/traced.h"

namespace wg::test {

// The steps are those of job.cpp.
inline Command Job(const Command& steps) {
  return Command{BuildPath("tests/programs/job")} + steps;
}

// So that a test can wait for warpglass's own words.
inline Command WithMergedOutput(const Command& command) {
  return Command{"sh", "-c", "exec \"$@\" 2>&1", "sh"} + command;
}

// False after a minute.
template <class Condition>
bool Eventually(Condition holds) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

// 0 if it has no child of that name.
inline pid_t ChildNamed(pid_t parent, const std::string& name) {
  for (const pid_t child : os::ChildrenOf(parent)) {
    const auto status = os::StatusOfProcess(child);
    if (status && status->name == name) return child;
  }
  return 0;
}

inline std::map<int64_t, int> KernelsByProcess(const Recorded& run) {
  std::map<int64_t, int> counts;
  for (const store::KernelRow& kernel : run.All<store::KernelRow>()) ++counts[kernel.process];
  return counts;
}

}  // namespace wg::test
