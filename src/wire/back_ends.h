// What the probe's back ends announce.
#pragma once

#include "wire/records.h"

namespace wg::wire {

inline constexpr BackEnd kCudaDriver{.api = Api::kDriver,
                                     .name = {"cuda"},
                                     .call_api = {"driver"},
                                     .clock = Clock::kHost,
                                     .id_space = 0,
                                     .first_device = 1,
                                     .warp_size = 32,
                                     .streams_run_in_order = 1,
                                     .reports_resources = 1,
                                     .has_cuda_errors = 1};

inline constexpr BackEnd kCudaRuntime = [] {
  BackEnd runtime = kCudaDriver;
  runtime.api = Api::kRuntime;
  runtime.call_api = {"runtime"};
  runtime.only_wraps = 1;
  return runtime;
}();

inline constexpr BackEnd kOpenCl{.api = Api::kOpenCl,
                                 .name = {"opencl"},
                                 .call_api = {"opencl"},
                                 .clock = Clock::kDevice,
                                 .id_space = 1,
                                 .first_device = 1024};

// Each process announces them all as it connects.
inline constexpr std::array kBackEnds{kCudaRuntime, kCudaDriver, kOpenCl};

}  // namespace wg::wire
