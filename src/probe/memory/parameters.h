// Says which blocks are a model's parameters. Nothing shows that when they are allocated, so they
// are looked up in the model once it runs.
#pragma once

#include <cstdint>
#include <string_view>

#include "probe/memory/tensor_layout.h"
#include "probe/thread_state.h"
#include "wire/memory_records.h"

namespace wg::probe::memory {

// Does nothing for a storage that is on no GPU.
void SendLabel(ThreadState& thread, const Storage& storage, wire::TensorRole role,
               std::string_view module);

// `model` is an nn.Module that the thread is in. It is read when it is first met, and then now and
// again, since parameters may be moved or replaced.
void LabelParameters(ThreadState& thread, uint64_t model);

}  // namespace wg::probe::memory
