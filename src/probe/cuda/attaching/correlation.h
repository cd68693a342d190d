#pragma once

#include <atomic>
#include <cstdint>

namespace wg::probe::cuda {

// CUPTI counts calls from 1 each time that it is attached. This is how far it had come before.
inline std::atomic<uint32_t> earlier_correlations = 0;

// An id that goes on counting from one attachment to the next. 0 is none, and stays so.
inline uint32_t CorrelationOf(uint32_t cuptis) {
  return cuptis == 0 ? 0 : cuptis + earlier_correlations.load(std::memory_order_relaxed);
}

}  // namespace wg::probe::cuda
