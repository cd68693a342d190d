#include "record/stacks/own_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "base/text.h"

namespace wg::record {
namespace {

using Texts = std::initializer_list<std::string_view>;

bool StartsWithAny(std::string_view text, Texts starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool HoldsAny(std::string_view text, Texts parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

std::string_view FolderName(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : FileName(path.substr(0, slash));
}

bool IsHash(std::string_view name, size_t length, std::string_view digits) {
  return name.size() == length && name.find_first_not_of(digits) == std::string_view::npos;
}

// Triton names a folder by a SHA-256, in base 32 or, before version 3.2, in hexadecimal.
bool IsInTritonCache(std::string_view path) {
  const std::string_view folder = FolderName(path);
  return IsHash(folder, 52, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") ||
         (IsHash(folder, 64, "0123456789abcdef") && HoldsAny(path, {"triton"}));
}

bool IsInstalled(std::string_view path) {
  return !InductorKey(path).empty() || IsInTritonCache(path) ||
         StartsWithAny(path, {"/usr/lib", "/lib/", "/lib64/", "/usr/include/", "/usr/local/cuda",
                              "/usr/local/include/", "/usr/local/nvidia/", "/opt/nvidia/",
                              "/opt/rocm", "/opt/intel/", "/opt/cuda/"}) ||
         HoldsAny(path, {"/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3",
                         "/torchinductor_", "/torch_compile_cache/", "/.triton/", "/.cache/pocl/",
                         "/pocl/kcache/"});
}

}  // namespace

std::string_view InductorKey(std::string_view path) {
  const std::string_view name = FileName(path);
  const std::string_view key = name.substr(0, name.find('.'));
  const bool fits = IsHash(key, 52, "abcdefghijklmnopqrstuvwxyz234567") && key[0] == 'c' &&
                    FolderName(path) == key.substr(1, 2);
  return fits ? key : "";
}

bool IsOwnModule(std::string_view path) {
  // These are not the user's wherever they lie, as in a conda environment.
  return !IsInstalled(path) && !IsBelowCall(path) && !IsInterpreter(path) &&
         !StartsWithAny(
             FileName(path),
             {"libc.so",  "libm.so",      "libstdc++",   "libgcc_s",    "libgomp",     "libomp",
              "libiomp",  "libffi",       "ld-linux",    "linux-vdso",  "libcublas",   "libcudnn",
              "libcufft", "libcurand",    "libcusolver", "libcusparse", "libnccl",     "libnvidia-",
              "libnvrtc", "libnvJitLink", "libnvinfer",  "libtorch",    "libc10",      "libpocl",
              "libLLVM",  "libclang",     "libmpi",      "libmkl",      "libopenblas", "libtbb"});
}

bool IsOwnSource(std::string_view path) {
  if (path.starts_with('<')) return path == "<string>" || path == "<stdin>";
  return !IsInstalled(path) &&
         !HoldsAny(path, {"/include/c++/", "/lib/gcc/", "/lib/clang/", "-linux/include/",
                          "/tmpxft_", ".cudafe1.", "/include/cuda_runtime", "/include/crt/",
                          "/include/CL/", "/include/thrust/", "/include/cub/", "/include/cccl/",
                          "/rustc/", "/.cargo/registry/", "/include/warpglass/"});
}

bool IsOwnFunction(std::string_view name) {
  return name != "_start" &&
         !StartsWithAny(name, {"__device_stub", "__wrapper__device_stub", "__cuda", "libcudart_",
                               "cudart::", "std::", "thrust::", "cub::"});
}

bool IsKernelOfStub(std::string_view function, std::string_view stub) {
  const auto bare = [](std::string_view name) {
    name = name.substr(0, name.find('<'));
    return name.substr(name.rfind(':') + 1);
  };
  function = bare(function);
  stub = bare(stub);
  // A template's stub is named after it, and any other's after its mangled name. Clang's is plain.
  return stub == fmt::format("__wrapper__device_stub_{}", function) ||
         (stub.starts_with("__device_stub__Z") &&
          HoldsAny(stub, {fmt::format("{}{}", function.size(), function)}));
}

bool IsBelowCall(std::string_view module) {
  return StartsWithAny(FileName(module),
                       {"libwarpglass_", "libcupti", "libcuda.so", "libcudart", "libOpenCL"});
}

bool StartsThreads(std::string_view module) {
  return StartsWithAny(FileName(module), {"libc.so", "libstdc++"});
}

bool IsInterpreter(std::string_view module) {
  const std::string_view name = FileName(module);
  return name == "python" || StartsWithAny(name, {"python3", "libpython3"});
}

}  // namespace wg::record
