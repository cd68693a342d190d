// NVIDIA does not publish how instructions are encoded, so its own disassembler reads them.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace wg::symbols {

// $WARPGLASS_NVDISASM alone if that is set. Else from PATH, then from a CUDA toolkit.
std::optional<std::string> FindNvdisasm();

// Its output for the sections that hold the symbols of those numbers. Throws an Error whose
// message is a clause.
std::string RunNvdisasm(const std::string& program, const std::string& cubin_path,
                        std::span<const size_t> symbols);

}  // namespace wg::symbols
