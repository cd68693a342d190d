#pragma once

#include <string>
#include <string_view>

namespace wg::symbols {

// The C++ name behind an Itanium-mangled symbol. Any other text comes back unchanged.
std::string Demangle(std::string_view symbol);
// Likewise, with no parameters and no return type.
std::string DemangleWithoutParameters(std::string_view symbol);

// A CUDA call's name without its version and per-thread-stream suffixes:
// "cudaLaunchKernel_ptsz_v7000" and "cuMemAlloc_v2" give "cudaLaunchKernel" and "cuMemAlloc".
std::string_view PlainApiName(std::string_view name);

}  // namespace wg::symbols
