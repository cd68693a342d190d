// A call passes through three tables: the layer's, which records it; `disguised`, which turns
// profiling on and hides that from the program; and `driver`, the rest of the loader's chain.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <cstring>
#include <string>

namespace wg::probe::opencl {

inline cl_icd_dispatch driver;
inline cl_icd_dispatch disguised;

void InstallDisguise(cl_icd_dispatch& table);
void InstallPlainCalls(cl_icd_dispatch& table);
void InstallBookkeepingCalls(cl_icd_dispatch& table);
void InstallLaunches(cl_icd_dispatch& table);
void InstallTransfers(cl_icd_dispatch& table);
void InstallAllocations(cl_icd_dispatch& table);

// Asks one of the clGet*Info functions. 0 or empty if it does not answer.
template <class Value>
Value Query(auto get_info, auto object, cl_uint what) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the value may be a handle.
  return get_info(object, what, sizeof(Value), &value, nullptr) == CL_SUCCESS ? value : Value{};
}

std::string QueryBytes(auto get_info, auto object, cl_uint what) {
  size_t size = 0;
  if (get_info(object, what, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string bytes(size, '\0');
  if (get_info(object, what, size, bytes.data(), nullptr) != CL_SUCCESS) return {};
  return bytes;
}

std::string QueryText(auto get_info, auto object, cl_uint what) {
  std::string text = QueryBytes(get_info, object, what);
  text.resize(std::strlen(text.c_str()));
  return text;
}

// Replies as a clGet*Info function does.
inline cl_int Answer(const void* answer, size_t answer_size, size_t room, void* to, size_t* size) {
  if (to != nullptr && room < answer_size) return CL_INVALID_VALUE;
  if (to != nullptr && answer_size != 0) std::memcpy(to, answer, answer_size);
  if (size != nullptr) *size = answer_size;
  return CL_SUCCESS;
}

}  // namespace wg::probe::opencl
