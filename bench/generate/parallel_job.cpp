#include "generate/parallel_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace wg::generate {
namespace {

using namespace store;  // NOLINT: this file is little but rows.

constexpr int64_t kMainStream = 7, kSideStream = 20;
constexpr int64_t kCallNs = 4'000, kLatencyNs = 3'000, kTurnaroundNs = 1'200;
constexpr int64_t kActivationBytes = 2 << 20, kGradientBytes = 16 << 20;

// One launch.
struct Work {
  const char* name;
  int64_t duration_ns;
  int64_t stream = kMainStream;
  bool after_other_stream = false;
  // For communication.
  const char* operation = nullptr;
  std::string communicator;
  int64_t size = 0, member = 0, peer = kNull, bytes = 0;

  int64_t call_ns = 0, correlation = 0, sequence = 0;
  int64_t start_ns = kNull;
};

struct Rank {
  int64_t number, replica, shard, stage;
  RowSink* sink;
  int64_t skew_ns;
  double drift, speed;
  std::mt19937_64 random;
  int64_t now_ns = 0, correlation = 0;
  std::map<int64_t, int64_t> free_ns;        // By stream.
  std::map<std::string, int64_t> sequences;  // By channel.
  std::map<std::string, bool> communicators;
  std::vector<Work> queue;
  size_t next = 0;

  double Noise(double spread) {
    return 1 + spread * std::uniform_real_distribution(-1.0, 1.0)(random);
  }
  int64_t Clock(int64_t time_ns) const {
    return 1'000'000'000 + time_ns + skew_ns +
           static_cast<int64_t>(drift * static_cast<double>(time_ns));
  }
  template <class Row>
  void Add(const Row& row) const {
    if (sink != nullptr) sink->Add(row);
  }
};

// The ranks that have reached one collective.
struct Gathering {
  int64_t came = 0, last_ns = 0;
};

class Simulator {
 public:
  Simulator(const ParallelJob& job, const std::function<RowSink&(int64_t)>& sinks) : job_(job) {
    std::mt19937_64 random(job.seed);
    std::uniform_real_distribution<double> spread(-1, 1);
    int64_t skew_ns = 0;
    double drift = 0;
    for (int64_t number = 0; number < job.ranks(); ++number) {
      const bool is_first = number % job.ranks_on_host == 0;
      if (is_first) {
        skew_ns = static_cast<int64_t>(spread(random) * static_cast<double>(job.most_skew_ns));
        drift = spread(random) * job.most_drift;
      }
      const Rank& rank = ranks_.emplace_back(
          Rank{number, number / job.tensor % job.data, number % job.tensor,
               number / job.tensor / job.data, sinks ? &sinks(number / job.ranks_on_host) : nullptr,
               skew_ns, drift, 1 + 0.01 * spread(random), std::mt19937_64(random())});
      const std::string host = fmt::format("node{}", number / job.ranks_on_host);
      if (is_first) {
        rank.Add(RunRow{.start_ns = rank.Clock(0), .host = host, .source = "generate_trace"});
        rank.Add(ClockRow{
            .host = host, .time_ns = 0, .clock = "wall", .value = 1'800'000'000'000'000'000});
      }
      rank.Add(ProcessRow{
          .process = number, .pid = 1000 + number, .name = "python", .host = host, .rank = number});
      rank.Add(DeviceRow{.device = number, .name = "Made-up GPU", .api = "cuda", .host = host});
    }
  }

  int64_t Run() {
    for (int64_t step = 0; step < job_.steps; ++step) {
      std::vector<int64_t> starts_ns;
      for (Rank& rank : ranks_) {
        starts_ns.push_back(rank.now_ns);
        LaunchStep(rank, step);
      }
      RunDevices();
      for (Rank& rank : ranks_) {
        const int64_t call_ns = rank.now_ns;
        rank.now_ns =
            std::max({call_ns, rank.free_ns[kMainStream], rank.free_ns[kSideStream]}) + kCallNs;
        AddCall(rank, "cudaDeviceSynchronize", "device sync", call_ns, rank.now_ns);
        AddRange(rank, "step", starts_ns[rank.number]);
      }
    }
    return ranks_[0].now_ns / job_.steps;
  }

 private:
  static void AddCall(Rank& rank, const char* name, const char* role, int64_t start_ns,
                      int64_t end_ns) {
    rank.Add(CallRow{name, rank.Clock(start_ns), rank.Clock(end_ns), "runtime", rank.number, 1,
                     ++rank.correlation, 0, 0, kNull, role});
  }
  static void AddRange(const Rank& rank, const char* name, int64_t start_ns) {
    rank.Add(RangeRow{name, rank.Clock(start_ns), rank.Clock(rank.now_ns), rank.number, 1, kNull,
                      "range"});
  }

  static void Launch(Rank& rank, Work work) {
    if (work.after_other_stream) {
      const int64_t other = work.stream == kMainStream ? kSideStream : kMainStream;
      for (const bool records : {true, false}) {
        const int64_t start_ns = std::exchange(rank.now_ns, rank.now_ns + 1'000);
        AddCall(rank, records ? "cudaEventRecord" : "cudaStreamWaitEvent",
                records ? "event record" : "stream wait", start_ns, rank.now_ns);
        rank.Add(SyncRow{records ? "record" : "wait", rank.Clock(start_ns), rank.Clock(rank.now_ns),
                         rank.number, records ? other : work.stream, 1, rank.number, 1,
                         rank.correlation, records ? kNull : rank.correlation - 1});
      }
    }
    work.call_ns = rank.now_ns += 6'000;
    rank.now_ns += kCallNs;
    AddCall(rank, "cudaLaunchKernel", "launch", work.call_ns, rank.now_ns);
    work.correlation = rank.correlation;
    rank.queue.push_back(std::move(work));
  }

  static std::string ChannelOf(const Work& work) {
    if (work.peer == kNull) return work.communicator;
    const bool sends = std::string_view(work.operation) == "Send";
    return fmt::format("{} {}>{}", work.communicator, sends ? work.member : work.peer,
                       sends ? work.peer : work.member);
  }

  void Communicate(Rank& rank, Work work) const {
    const double factor = work.peer != kNull ? 1 : 2 - 2 / static_cast<double>(work.size);
    work.duration_ns = 10'000 + static_cast<int64_t>(factor * static_cast<double>(work.bytes) /
                                                     job_.bytes_per_second * 1e9);
    work.sequence = ++rank.sequences[ChannelOf(work)];
    Launch(rank, work);
    if (job_.detail == ParallelJob::Detail::kKernel) return;
    if (rank.communicators.emplace(work.communicator, true).second)
      rank.Add(CommunicatorRow{rank.number, work.communicator, work.size, work.member});
    rank.Add(CollectiveRow{work.operation, rank.Clock(rank.now_ns - kCallNs - 500),
                           rank.Clock(rank.now_ns + 500), rank.number, 1, "nccl", work.communicator,
                           job_.detail == ParallelJob::Detail::kSequence ? work.sequence : kNull,
                           work.bytes, kNull, work.peer});
  }

  void AllReduce(Rank& rank, std::string communicator, int64_t size, int64_t member, int64_t bytes,
                 int64_t stream) const {
    if (size < 2) return;
    Communicate(rank, {"ncclDevKernel_AllReduce_Sum_bf16_RING_LL", 0, stream, stream != kMainStream,
                       "AllReduce", std::move(communicator), size, member, kNull, bytes});
  }

  void Exchange(Rank& rank, bool sends, int64_t stage) const {
    if (stage < 0 || stage >= job_.stages) return;
    Communicate(rank,
                {"ncclDevKernel_SendRecv", 0, sends ? kSideStream : kMainStream, sends,
                 sends ? "Send" : "Recv", fmt::format("pipeline {}.{}", rank.replica, rank.shard),
                 job_.stages, rank.stage, stage, kActivationBytes});
  }

  void LaunchStep(Rank& rank, int64_t step) const {
    using enum ParallelJob::Fault;
    const bool is_late = step % job_.every == 0 &&
                         rank.number == (job_.late_rank + (job_.moves ? step : 0)) % job_.ranks();
    const ParallelJob::Fault fault = is_late                         ? job_.fault
                                     : rank.number == job_.busy_rank ? kExtraWork
                                                                     : kNone;
    const double speed = rank.speed * (fault == kSlowGpu ? 1 + job_.severity : 1);
    const auto kernel = [&](const char* name, double share, bool after_other_stream = false) {
      Launch(rank, {name,
                    static_cast<int64_t>(share * speed * rank.Noise(0.03) *
                                         static_cast<double>(job_.kernel_ns)),
                    kMainStream, after_other_stream});
    };
    const auto extra_ns = static_cast<int64_t>(
        job_.severity * 3.6 *
        static_cast<double>(job_.kernel_ns * job_.layers * job_.micro_batches));
    int64_t start_ns = rank.now_ns;
    rank.now_ns += static_cast<int64_t>(150'000 * rank.Noise(0.4));
    AddRange(rank, "load_batch", start_ns);
    if (fault == kHostDelay || fault == kExtraWork) {
      start_ns = rank.now_ns;
      fault == kHostDelay ? void(rank.now_ns += extra_ns) : Launch(rank, {"histogram", extra_ns});
      AddRange(rank, "log_metrics", start_ns);
    }
    for (const bool forward : {true, false}) {
      const int64_t direction = forward ? 1 : -1;
      for (int64_t batch = 0; batch < job_.micro_batches; ++batch) {
        Exchange(rank, false, rank.stage - direction);
        for (int64_t layer = 0; layer < job_.layers; ++layer) {
          kernel(forward ? "gemm_forward" : "gemm_backward", forward ? 1 : 2);
          kernel(forward ? "gelu" : "gelu_backward", 0.3);
          AllReduce(rank, fmt::format("tensor {}.{}", rank.stage, rank.replica), job_.tensor,
                    rank.shard, kActivationBytes, kMainStream);
          if (forward || batch + 1 < job_.micro_batches) continue;
          AllReduce(rank, fmt::format("data {}.{}", rank.stage, rank.shard), job_.data,
                    rank.replica, kGradientBytes, job_.overlaps ? kSideStream : kMainStream);
        }
        if (forward && rank.stage + 1 == job_.stages) kernel("cross_entropy", 0.2);
        Exchange(rank, true, rank.stage + direction);
      }
    }
    AllReduce(rank, "world", job_.ranks(), rank.number, 4, kMainStream);
    kernel("adam", 0.5, true);
  }

  // Each rank's queue runs until it meets a collective at which another has not arrived.
  void RunDevices() {
    std::map<std::pair<std::string, int64_t>, Gathering> gatherings;
    for (bool moved = true; std::exchange(moved, false);) {
      for (Rank& rank : ranks_) {
        while (rank.next < rank.queue.size() &&
               TryToRun(rank, rank.queue[rank.next], gatherings, moved))
          ++rank.next;
      }
    }
    for (Rank& rank : ranks_) {
      if (std::exchange(rank.next, 0) != rank.queue.size())
        throw std::logic_error("the simulated job hangs");
      rank.queue.clear();
    }
  }

  static bool TryToRun(Rank& rank, Work& work,
                       std::map<std::pair<std::string, int64_t>, Gathering>& gatherings,
                       bool& moved) {
    Gathering alone;
    Gathering& gathering =
        work.operation != nullptr ? gatherings[{ChannelOf(work), work.sequence}] : alone;
    if (work.start_ns == kNull) {
      const int64_t other_ns =
          work.after_other_stream ? rank.free_ns[kMainStream + kSideStream - work.stream] : 0;
      work.start_ns = std::max(work.call_ns + kCallNs + kLatencyNs,
                               std::max(rank.free_ns[work.stream], other_ns) + kTurnaroundNs);
      gathering = {gathering.came + 1, std::max(gathering.last_ns, work.start_ns)};
      moved = true;
    }
    if (work.operation != nullptr && gathering.came < (work.peer != kNull ? 2 : work.size))
      return false;
    const double noise = work.operation != nullptr ? rank.Noise(0.02) : 1;
    const int64_t end_ns =
        gathering.last_ns + static_cast<int64_t>(noise * static_cast<double>(work.duration_ns));
    rank.free_ns[work.stream] = end_ns;
    rank.Add(KernelRow{.name = work.name,
                       .call_start_ns = rank.Clock(work.call_ns),
                       .start_ns = rank.Clock(work.start_ns),
                       .end_ns = rank.Clock(end_ns),
                       .device = rank.number,
                       .stream = work.stream,
                       .process = rank.number,
                       .thread = 1,
                       .call = "cudaLaunchKernel",
                       .correlation = work.correlation});
    return true;
  }

  const ParallelJob& job_;
  std::vector<Rank> ranks_;
};

}  // namespace

int64_t Simulate(const ParallelJob& job, const std::function<RowSink&(int64_t)>& sinks) {
  return Simulator(job, sinks).Run();
}

}  // namespace wg::generate
