#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wg::generate {

// One of the kernels that the made-up model launches.
struct KernelKind {
  std::string name;
  std::string operator_name;
  std::string input_dims;
  int64_t typical_ns;
  int64_t blocks;
  int64_t threads;
  int64_t registers;
  int64_t shared_bytes;
  bool from_library;  // Libraries launch through the driver.
};

// Always the same, so that traces with different seeds differ only by noise.
std::vector<KernelKind> KernelCatalogue();

}  // namespace wg::generate
