#include "generate/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <vector>

#include "generate/kernel_catalogue.h"

namespace wg::generate {
namespace {

using namespace store;  // NOLINT: this file is little but rows.

constexpr int64_t kStartNs = 4'000'000'000'000;
constexpr int64_t kWallAtStartNs = 1'750'000'000'000'000'000;
constexpr int64_t kComputeStream = 7;
constexpr int64_t kCommunicationStream = 20;
constexpr int64_t kLaunchLatencyNs = 5'000;
constexpr int64_t kQueueNs = 2'000'000;  // How far the host may run ahead.
constexpr size_t kKernelsPerLayer = 31;
constexpr const char* kHost = "node0";

class Rank {
 public:
  Rank(uint64_t seed, const std::vector<KernelKind>& kinds, int64_t rank, RowSink& sink)
      : kinds_(kinds), sink_(sink), rank_(rank), random_(seed * 4096 + rank) {
    const std::string uuid = fmt::format("GPU-{:08x}", rank);
    sink.Add(
        ProcessRow{.process = rank, .pid = thread_, .name = "python", .host = kHost, .rank = rank});
    sink.Add(ThreadRow{.process = rank, .thread = thread_, .name = "main"});
    sink.Add(DeviceRow{.device = rank,
                       .name = "Generated GPU",
                       .api = "cuda",
                       .host = kHost,
                       .uuid = uuid,
                       .compute_major = 9,
                       .compute_minor = 0,
                       .sm_count = 132,
                       .memory_bytes = int64_t{80} << 30,
                       .threads_per_sm = 2048,
                       .registers_per_sm = 65'536,
                       .shared_bytes_per_sm = 233'472});
  }

  void Step(int64_t step) {
    const int64_t start_ns = host_ns_;
    host_ns_ += Noisy(step % 50 == 49 ? 5'000'000 : 150'000);
    Range("load batch", start_ns);
    Copy("HtoD", "pinned", "device", 4 << 20);
    Pass("forward", false);
    Pass("backward", true);
    const int64_t record = Sync("cudaEventRecord", "record", kCommunicationStream, kNull);
    Sync("cudaStreamWaitEvent", "wait", kComputeStream, record);
    compute_ns_ = std::max(compute_ns_, communication_ns_);
    Copy("DtoH", "device", "pinned", 4);
    Sync("cudaStreamSynchronize", "stream", kComputeStream, kNull);
    Range("step", start_ns);
    Add(SampleRow{.name = "loss",
                  .time_ns = host_ns_,
                  .value = 1 + 1e3 / static_cast<double>(step + 100),
                  .source = "user",
                  .process = rank_});
  }

  int64_t events() const { return events_; }
  int64_t now_ns() const { return host_ns_; }

 private:
  void Pass(std::string_view name, bool reduce) {
    const int64_t start_ns = host_ns_;
    for (size_t first = 0; first < kinds_.size(); first += kKernelsPerLayer) {
      const int64_t layer_ns = host_ns_ += 200;
      Add(Work(MemsetRow{.name = "Memset", .bytes = 4096, .memory = "device"}, "cudaMemsetAsync",
               900));
      for (size_t i = first; i < std::min(first + kKernelsPerLayer, kinds_.size()); ++i) {
        Operator(kinds_[i]);
      }
      Range(fmt::format("layer {}", first / kKernelsPerLayer), layer_ns);
      if (reduce) AllReduce();
    }
    Range(name, start_ns);
  }

  void Operator(const KernelKind& kind) {
    const int64_t start_ns = host_ns_ += Noisy(1'500);
    host_ns_ += Noisy(3'000);
    Add(Work(KernelRow{.name = kind.name,
                       .grid_x = kind.blocks,
                       .grid_y = 1,
                       .grid_z = 1,
                       .block_x = kind.threads,
                       .block_y = 1,
                       .block_z = 1,
                       .registers = kind.registers,
                       .static_shared_bytes = 0,
                       .dynamic_shared_bytes = kind.shared_bytes},
             kind.from_library ? "cuLaunchKernelEx" : "cudaLaunchKernel", kind.typical_ns));
    Range(kind.operator_name, start_ns, "operator", kind.input_dims);
  }

  void AllReduce() {
    const int64_t record = Sync("cudaEventRecord", "record", kComputeStream, kNull);
    Sync("cudaStreamWaitEvent", "wait", kCommunicationStream, record);
    communication_ns_ = std::max(communication_ns_, compute_ns_);
    Add(Work(
        KernelRow{.name = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevComm*, unsigned long)",
                  .grid_x = 16,
                  .grid_y = 1,
                  .grid_z = 1,
                  .block_x = 640,
                  .block_y = 1,
                  .block_z = 1,
                  .registers = 96},
        "cuLaunchKernelEx", 250'000, kCommunicationStream));
  }

  void Copy(std::string_view direction, Text from, Text to, int64_t bytes) {
    const std::string name = fmt::format("Memcpy {}", direction);
    Add(Work(CopyRow{.name = name,
                     .bytes = bytes,
                     .direction = direction,
                     .source_memory = from,
                     .destination_memory = to},
             "cudaMemcpyAsync", 2'000 + bytes / 50));
  }

  // Makes the call, and fills in what all work has in common.
  template <class Row>
  Row Work(Row row, std::string_view call_name, int64_t typical_ns,
           int64_t stream = kComputeStream) {
    const CallRow call = Call(call_name, compute_ns_ - kQueueNs);
    int64_t& stream_ns = stream == kComputeStream ? compute_ns_ : communication_ns_;
    row.call_start_ns = call.start_ns;
    row.start_ns = std::max(stream_ns + Noisy(900), call.start_ns + Noisy(kLaunchLatencyNs));
    row.end_ns = stream_ns = row.start_ns + Noisy(typical_ns);
    row.device = row.process = rank_;
    row.stream = stream;
    row.thread = thread_;
    row.call = call.name;
    row.correlation = call.correlation;
    return row;
  }

  int64_t Sync(std::string_view name, std::string_view kind, int64_t stream, int64_t record) {
    const bool host_waits = kind == "stream";
    const CallRow call = Call(name, host_waits ? compute_ns_ + Noisy(2'000) : 0);
    Add(SyncRow{.kind = kind,
                .start_ns = call.start_ns,
                .end_ns = call.end_ns,
                .device = rank_,
                .stream = stream,
                .event = host_waits ? kNull : 1,
                .process = rank_,
                .thread = thread_,
                .correlation = call.correlation,
                .record_correlation = record});
    return call.correlation;
  }

  CallRow Call(std::string_view name, int64_t blocked_until_ns) {
    const int64_t start_ns = host_ns_ + Noisy(300);
    host_ns_ = std::max(start_ns + Noisy(3'500), blocked_until_ns);
    const CallRow call{.name = name,
                       .start_ns = start_ns,
                       .end_ns = host_ns_,
                       .api = name.starts_with("cuda") ? "runtime" : "driver",
                       .process = rank_,
                       .thread = thread_,
                       .correlation = ++correlation_,
                       .depth = 0,
                       .result = 0};
    Add(call);
    return call;
  }

  void Range(Text name, int64_t start_ns, Text kind = "range", Text detail = {}) {
    host_ns_ += Noisy(400);
    Add(RangeRow{.name = name,
                 .start_ns = start_ns,
                 .end_ns = host_ns_,
                 .process = rank_,
                 .thread = thread_,
                 .kind = kind,
                 .detail = detail});
  }

  // Within 6% of `typical_ns`, bell-shaped, and once in 256 times half as long again. The standard
  // distributions would differ between libraries.
  int64_t Noisy(int64_t typical_ns) {
    const uint64_t bits = random_();
    const auto spread = static_cast<int64_t>((bits & 0xFFFF) + ((bits >> 16) & 0xFFFF)) - 0xFFFF;
    return typical_ns + typical_ns * spread / (1 << 20) + (bits >> 56 == 0 ? typical_ns / 2 : 0);
  }

  template <class Row>
  void Add(const Row& row) {
    sink_.Add(row);
    ++events_;
  }

  const std::vector<KernelKind>& kinds_;
  RowSink& sink_;
  int64_t rank_;
  int64_t thread_ = 1000 + rank_;
  std::mt19937_64 random_;
  int64_t host_ns_ = kStartNs;
  int64_t compute_ns_ = kStartNs;
  int64_t communication_ns_ = kStartNs;
  int64_t correlation_ =
      rank_ << 40;  // Distinct between ranks, which Kineto's JSON cannot tell apart.
  int64_t events_ = 0;
};

}  // namespace

int64_t GenerateJob(const JobOptions& options, const std::function<bool(int64_t)>& enough,
                    RowSink& sink) {
  std::vector<KernelKind> kinds = KernelCatalogue();
  for (KernelKind& kind : kinds) {
    if (kind.name.find(options.slow_kernel) == std::string::npos) continue;
    kind.typical_ns += kind.typical_ns * options.slow_percent / 100;
  }
  std::vector<Rank> ranks;
  ranks.reserve(options.ranks);
  for (int64_t rank = 0; rank < options.ranks; ++rank)
    ranks.emplace_back(options.seed, kinds, rank, sink);
  sink.Add(ClockRow{.host = kHost, .time_ns = kStartNs, .clock = "wall", .value = kWallAtStartNs});

  int64_t events = 0;
  int64_t end_ns = kStartNs;
  for (int64_t step = 0; !enough(events); ++step) {
    events = 0;
    for (Rank& rank : ranks) {
      rank.Step(step);
      events += rank.events();
      end_ns = std::max(end_ns, rank.now_ns());
    }
  }
  sink.Add(RunRow{.name = "generated",
                  .start_ns = kStartNs,
                  .end_ns = end_ns,
                  .host = kHost,
                  .source = "generate_trace",
                  .exit_code = 0});
  return events;
}

}  // namespace wg::generate
