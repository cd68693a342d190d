#pragma once

#include <filesystem>

#include "support/inspected.h"
#include "symbols/cubin/nvdisasm.h"

namespace wg::test {

// Empty if there is none.
inline std::string Nvdisasm() {
  const std::string fetched = SourcePath("build/deps/nvdisasm/bin/nvdisasm");
  return std::filesystem::exists(fetched) ? fetched : symbols::FindNvdisasm().value_or("");
}

// A build of tests/symbols/kernels/nested.cu.
inline std::string TestCubin(const std::string& name) {
  return BuildPath("tests/cubins/" + name + ".cubin");
}

}  // namespace wg::test
