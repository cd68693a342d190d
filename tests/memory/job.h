// Plays a PyTorch process on a GPU, and writes the rows that the recorder would.
#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <vector>

#include "analysis/cells.h"
#include "analysis/explain/explain.h"
#include "analysis/views/views.h"
#include "model/memory/balance.h"

namespace wg::analysis {

inline constexpr int64_t kMiB = 1 << 20;

class MemoryJob {
 public:
  static constexpr int64_t kMain = 1, kAutograd = 2;

  struct Frame {
    std::string file;
    int64_t line;
    std::string function = "main";
    std::string module;
  };
  // How and where a tensor is made.
  struct Origin {
    int64_t line;
    std::vector<Frame> below;  // Outermost first.
    const char* op = "aten::empty";
    const char* phase = "";
    bool captured = false;
  };

  explicit MemoryJob(int64_t capacity_mib = 1000, std::string file = "/job/train.py")
      : file_(std::move(file)) {
    builder.Add(store::DeviceRow{.device = 0, .memory_bytes = capacity_mib * kMiB});
    builder.Add(store::ProcessRow{.process = 0, .pid = 42});
  }

  static Origin InModule(int64_t line, const std::string& name) {
    return {line, {{"/lib/torch/nn/modules/module.py", 1, "_call_impl", name}}, "aten::linear"};
  }
  static Origin InPhase(int64_t line, const char* phase) { return {.line = line, .phase = phase}; }

  // One of CUDA's allocations. Returns its address.
  int64_t Malloc(int64_t bytes, const Origin& origin, const char* allocator = "",
                 const char* memory = "device") {
    const int64_t address = std::exchange(next_address_, next_address_ + bytes);
    builder.Add(store::AllocationRow{"allocate", Tick(), bytes, address, memory, 0, 0, kMain,
                                     "cudaMalloc", kNull, StackOf(origin), allocator});
    if (*allocator != '\0') reserved_bytes_ += bytes;
    return address;
  }
  int64_t Segment(int64_t bytes, const char* memory = "device") {
    return Malloc(bytes, {1}, "pytorch", memory);
  }
  void Release(int64_t segment, int64_t bytes, const char* memory = "device") {
    builder.Add(store::AllocationRow{"free", Tick(), bytes, segment, memory, 0, 0, kMain});
    reserved_bytes_ -= bytes;
  }

  int64_t TensorAt(int64_t address, int64_t requested_bytes, const Origin& origin) {
    const int64_t bytes = sizes_[address] = (requested_bytes + 511) / 512 * 512;
    allocated_bytes_ += bytes;
    builder.Add(store::TensorEventRow{"allocate",
                                      Tick(),
                                      bytes,
                                      address,
                                      requested_bytes,
                                      allocated_bytes_,
                                      reserved_bytes_,
                                      0,
                                      0,
                                      ThreadOf(origin.phase),
                                      StackOf(origin),
                                      origin.op,
                                      origin.phase,
                                      {},
                                      {},
                                      origin.captured ? 1 : kNull});
    return address;
  }
  // In a cached segment of its size, or else in a new one.
  int64_t Tensor(int64_t bytes, const Origin& origin) {
    const int64_t rounded = (bytes + 511) / 512 * 512;
    auto cached = cache_.extract(rounded);
    return TensorAt(cached ? cached.mapped() : Segment(rounded), bytes, origin);
  }
  void Free(int64_t address, const char* phase = "") {
    const int64_t bytes = sizes_.at(address);
    allocated_bytes_ -= bytes;
    cache_.emplace(bytes, address);
    builder.Add(store::TensorEventRow{"free",
                                      Tick(),
                                      bytes,
                                      address,
                                      kNull,
                                      allocated_bytes_,
                                      reserved_bytes_,
                                      0,
                                      0,
                                      ThreadOf(phase),
                                      kNull,
                                      {},
                                      phase});
  }
  int64_t Label(int64_t address, const char* role, const char* module = "") {
    builder.Add(store::TensorEventRow{.operation = "label",
                                      .time_ns = Tick(),
                                      .address = address,
                                      .process = 0,
                                      .role = role,
                                      .module = module});
    return address;
  }

  // At a quiet moment. The GPU holds PyTorch's segments, the others' memory, and `more_bytes`.
  void Nvml(int64_t more_bytes, int64_t others_bytes = 0) {
    now_ns += 10'000'000;
    const auto add = [&](const char* name, int64_t bytes) {
      builder.Add(store::SampleRow{name, now_ns, static_cast<double>(bytes), "bytes", "nvml", 0});
    };
    add("memory_used", reserved_bytes_ + others_bytes + more_bytes);
    add("memory_of_others", others_bytes);
    now_ns += 10'000'000;
  }
  void Fail(int64_t bytes, int64_t line, const char* call = "cudaMalloc") {
    builder.Add(store::FailureRow{"failed", now_ns, Tick(), bytes, "pytorch", call,
                                  allocated_bytes_, reserved_bytes_, 0, 0, kMain, StackOf({line})});
    exit_code = 1;
  }

  // A range with a kernel, around `body`.
  template <class Body>
  void Step(Body body) {
    const int64_t start_ns = Tick();
    builder.Add(store::CallRow{"cudaLaunchKernel", start_ns, start_ns + 100, "runtime", 0, kMain,
                               ++correlation_, 0, 0, kNull, "launch"});
    store::KernelRow kernel = Launch("k", start_ns, start_ns + 200, start_ns + 900);
    kernel.correlation = correlation_;
    builder.Add(kernel);
    body();
    builder.Add(Range("step", start_ns - 1, Tick()));
  }

  Trace Build() {
    builder.Add(store::RunRow{.start_ns = 0,
                              .end_ns = Tick(),
                              .source = "warpglass 1",
                              .exit_code = exit_code,
                              .memory = has_option ? 1 : kNull});
    return builder.Build();
  }

  TraceBuilder builder;
  int64_t now_ns = 0;
  int64_t exit_code = 0;
  bool has_option = true;  // --memory

 private:
  int64_t Tick() { return now_ns += 1000; }
  static int64_t ThreadOf(std::string_view phase) {
    return phase == "backward" ? kAutograd : kMain;
  }

  int64_t StackOf(const Origin& origin) {
    std::vector<Frame> frames = {{file_, origin.line}};
    frames.insert(frames.end(), origin.below.begin(), origin.below.end());
    int64_t stack = kNull;
    for (const Frame& frame : frames) {
      const auto [known, is_new] = stacks_.try_emplace(
          {stack, frame.file + frame.function + frame.module, frame.line}, stacks_.size() + 1);
      if (is_new) {
        builder.Add(store::StackRow{0,
                                    known->second,
                                    stack,
                                    frame.function,
                                    frame.file,
                                    frame.line,
                                    {},
                                    "python",
                                    frame.file == file_,
                                    {},
                                    frame.module});
      }
      stack = known->second;
    }
    return stack;
  }

  std::string file_;
  int64_t next_address_ = int64_t{1} << 40, allocated_bytes_ = 0, reserved_bytes_ = 0,
          correlation_ = 0;
  std::map<int64_t, int64_t> sizes_;
  std::multimap<int64_t, int64_t> cache_;
  std::map<std::tuple<int64_t, std::string, int64_t>, int64_t> stacks_;
};

inline Selection At(const Trace& trace, int64_t time_ns) {
  return {trace, {.from_ns = time_ns, .to_ns = time_ns + 1}};
}

// The ledger's parts that are not 0, in MiB.
inline std::string PartsAt(const Trace& trace, int64_t time_ns) {
  const Table ledger = LedgerView(At(trace, time_ns));
  std::string text;
  for (const HolderName& holder : kHolders) {
    const double mib = std::stod(Cells(ledger, {std::string(holder.column)})) / kMiB;
    if (mib != 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", holder.words, mib);
  }
  return text;
}

}  // namespace wg::analysis
