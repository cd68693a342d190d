#include "generate/kineto_json.h"

#include <fmt/core.h>

#include <iterator>

namespace wg::generate {
namespace {

using store::TableId;

template <class Row>
const Row& As(const void* row) {
  return *static_cast<const Row*>(row);
}

std::string Micros(int64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

std::string Capitalised(store::Text text) {
  std::string word(text.view);
  word[0] = static_cast<char>(word[0] - 'a' + 'A');
  return word;
}

}  // namespace

KinetoJson::KinetoJson(os::File file)
    : file_(std::move(file)), out_("{\n  \"schemaVersion\": 1,\n  \"traceEvents\": [") {}

void KinetoJson::Write(TableId table, const void* row, store::Revision /*revision*/) {
  if (table == TableId::api_calls) Put(As<store::CallRow>(row));
  if (table == TableId::ranges) Put(As<store::RangeRow>(row));
  if (table == TableId::syncs) Put(As<store::SyncRow>(row));
  if (table == TableId::kernels) {
    const auto& kernel = As<store::KernelRow>(row);
    PutWork(kernel, "kernel", kernel.name.view,
            fmt::format("\"queued\": 0, \"registers per thread\": {}, \"shared memory\": {}, "
                        "\"blocks per SM\": {:.6f}, \"grid\": [{}, 1, 1], \"block\": [{}, 1, 1]",
                        kernel.registers, std::max<int64_t>(kernel.dynamic_shared_bytes, 0),
                        static_cast<double>(kernel.grid_x) / 132, kernel.grid_x, kernel.block_x));
  }
  if (table == TableId::copies) {
    const auto& copy = As<store::CopyRow>(row);
    PutWork(copy, "gpu_memcpy",
            fmt::format("{} ({} -> {})", copy.name.view, Capitalised(copy.source_memory),
                        Capitalised(copy.destination_memory)),
            fmt::format("\"bytes\": {}", copy.bytes));
  }
  if (table == TableId::memsets) {
    const auto& memset = As<store::MemsetRow>(row);
    PutWork(memset, "gpu_memset", "Memset (Device)", fmt::format("\"bytes\": {}", memset.bytes));
  }
  if (table == TableId::devices) {
    const auto& device = As<store::DeviceRow>(row);
    devices_ += fmt::format(
        R"({}{{"id": {}, "name": "{}", "totalGlobalMem": {}, "computeMajor": {}, "computeMinor": {}, )"
        R"("maxThreadsPerMultiprocessor": {}, "sharedMemPerMultiprocessor": {}, "numSms": {}}})",
        devices_.empty() ? "" : ", ", device.device, device.name.view, device.memory_bytes,
        device.compute_major, device.compute_minor, device.threads_per_sm,
        device.shared_bytes_per_sm, device.sm_count);
  }
  if (table == TableId::clocks) {
    base_time_ns_ = As<store::ClockRow>(row).value - As<store::ClockRow>(row).time_ns;
  }
  if (out_.size() < 1 << 20) return;
  file_.Write(out_);
  written_ += out_.size();
  out_.clear();
}

void KinetoJson::Finish() {
  file_.Write(out_);
  file_.Write(fmt::format(R"(
  {{"name": "process_name", "ph": "M", "pid": 1000, "tid": 0, "args": {{"name": "python"}}}}
  ],
  "deviceProperties": [{}],
  "displayTimeUnit": "ms",
  "baseTimeNanoseconds": {}
}}
)",
                          devices_, base_time_ns_));
}

void KinetoJson::Put(const store::CallRow& call) {
  PutSpan(call.api == "driver" ? "cuda_driver" : "cuda_runtime", call.name.view, call.thread,
          call.thread, call.start_ns, call.end_ns,
          fmt::format(R"("External id": {}, "cbid": 211, "correlation": {})", operators_,
                      call.correlation));
  PutFlow('s', call.correlation, call.thread, call.thread, call.start_ns);
}

void KinetoJson::Put(const store::RangeRow& range) {
  std::string args =
      fmt::format(R"("External id": {0}, "Record function id": 0, "Ev Idx": {0})", operators_++);
  if (!range.detail.empty()) {
    args +=
        fmt::format(R"(, "Concrete Inputs": ["", "", "1"], "Input type": ["float", "float", )"
                    R"("Scalar"], "Input Strides": [[1024, 1], [1024, 1], []], "Input Dims": {})",
                    range.detail.view);
  }
  PutSpan(range.kind == "operator" ? "cpu_op" : "user_annotation", range.name.view, range.thread,
          range.thread, range.start_ns, range.end_ns, args);
}

void KinetoJson::Put(const store::SyncRow& sync) {
  if (sync.kind == "record") {
    recorded_stream_ = sync.stream;
    return;
  }
  const char* kind = sync.kind == "wait" ? "Stream Wait Event" : "Stream Sync";
  std::string args =
      fmt::format(R"("cuda_sync_kind": "{}", "stream": {}, "correlation": {}, "device": {})", kind,
                  sync.stream, sync.correlation, sync.device);
  if (sync.kind == "wait") {
    args += fmt::format(R"(, "wait_on_stream": {}, "wait_on_cuda_event_record_corr_id": {}, )"
                        R"("wait_on_cuda_event_id": {})",
                        recorded_stream_, sync.record_correlation, sync.event);
  }
  PutSpan("cuda_sync", kind, sync.device, sync.stream, sync.start_ns, sync.end_ns, args);
}

template <class Row>
void KinetoJson::PutWork(const Row& work, std::string_view category, std::string_view name,
                         std::string_view more_args) {
  PutSpan(category, name, work.device, work.stream, work.start_ns, work.end_ns,
          fmt::format("\"External id\": {}, \"device\": {}, \"context\": 1, \"stream\": {}, "
                      "\"correlation\": {}, {}",
                      operators_, work.device, work.stream, work.correlation, more_args));
  PutFlow('f', work.correlation, work.device, work.stream, work.start_ns);
}

void KinetoJson::PutSpan(std::string_view category, std::string_view name, int64_t pid, int64_t tid,
                         int64_t start_ns, int64_t end_ns, std::string_view args) {
  fmt::format_to(std::back_inserter(out_), R"(
  {{
    "ph": "X", "cat": "{}", "name": "{}", "pid": {}, "tid": {},
    "ts": {}, "dur": {},
    "args": {{
      {}
    }}
  }},)",
                 category, name, pid, tid, Micros(start_ns), Micros(end_ns - start_ns), args);
}

void KinetoJson::PutFlow(char phase, int64_t correlation, int64_t pid, int64_t tid,
                         int64_t time_ns) {
  fmt::format_to(std::back_inserter(out_), R"(
  {{
    "ph": "{}", "id": {}, "pid": {}, "tid": {}, "ts": {},
    "cat": "ac2g", "name": "ac2g"{}
  }},)",
                 phase, correlation, pid, tid, Micros(time_ns),
                 phase == 'f' ? R"(, "bp": "e")" : "");
}

}  // namespace wg::generate
