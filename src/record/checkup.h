// Finds out what this machine can record, and what to do about the rest.
#pragma once

#include <string>
#include <vector>

namespace wg::record {

struct Finding {
  enum class State {
    kOk,
    kAbsent,  // The machine lacks it, which is no fault.
    kBroken,
  };

  std::string subject;
  State state;
  std::string detail;
  std::string cure;
};

// It starts the CUDA driver and OpenCL in this process.
std::vector<Finding> CheckMachine();

}  // namespace wg::record
