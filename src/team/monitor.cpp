#include "team/monitor.h"

#include "base/json.h"
#include "base/memory_budget.h"
#include "os/memory.h"
#include "team/storage/s3.h"

namespace wg::team {
namespace {

std::string UserOf(const net::Request& request) {
  for (const auto& part : request.parts) {
    if (part.first == kUserPart) return part.second;
  }
  return "";
}

}  // namespace

std::string AddressOf(const net::Request& request, const Options& options) {
  std::string address = request.peer;
  if (!options.behind_proxy) return address;
  // Only the last entry is the proxy's own word; the client may have written the others.
  for (const auto& [name, value] : request.headers) {
    if (name == "x-forwarded-for") address = value.substr(value.find_last_of(", ") + 1, 64);
  }
  return address;
}

Monitor::Monitor(const Options& options) : options_(options) {
  const std::string& path = options.request_log;
  if (path == "off") return;
  log_ = path == "-" ? os::Log::OnStandardError() : os::Log::Open(path);
}

void Monitor::Note(const net::Exchange& exchange) {
  if (log_) Log(exchange);
  const double seconds = std::chrono::duration<double>(exchange.took).count();
  const std::lock_guard lock(mutex_);
  const net::Request& request = exchange.request;
  const std::string route =
      request.pattern.empty() ? "" : fmt::format("{} {}", request.method, request.pattern);
  ++requests_[{route, exchange.status}];
  for (size_t i = 0; i < within_.size(); ++i) within_[i] += seconds <= kBucketSeconds[i] ? 1 : 0;
  ++count_;
  seconds_ += seconds;
  received_bytes_ += request.body_bytes_read;
  sent_bytes_ += exchange.sent_bytes;
}

void Monitor::Log(const net::Exchange& exchange) const {
  const net::Request& request = exchange.request;
  const int64_t now_ms = NowMs();
  constexpr size_t kMostBytes = 512;
  JsonWriter json;
  json.BeginObject()
      .Member("time", fmt::format("{}.{:03}Z", FormatUtc(now_ms, "%FT%T"), now_ms % 1000))
      .Member("address", AddressOf(request, options_))
      .Member("user", UserOf(request))
      .Member("method", request.method.substr(0, kMostBytes))
      .Member("path", request.path.substr(0, kMostBytes))
      .Member("status", exchange.status)
      .Member("received_bytes", request.body_bytes_read)
      .Member("sent_bytes", exchange.sent_bytes)
      .Member("duration_ns", exchange.took.count());
  log_->Append(json.End().Take() + "\n");
}

std::string Monitor::Metrics(DataFolder& folder) {
  std::string text;
  const auto declare = [&](std::string_view name, std::string_view type, std::string_view help) {
    text += fmt::format("# HELP {0} {2}\n# TYPE {0} {1}\n", name, type, help);
  };
  const auto single = [&](std::string_view name, auto value, std::string_view help) {
    declare(name, name.ends_with("_total") ? "counter" : "gauge", help);
    text += fmt::format("{} {}\n", name, value);
  };
  Database& database = folder.database();
  declare("warpglass_traces", "gauge", "Traces, by the state of their upload.");
  for (const char* state : {"uploading", "processing", "completed", "failed"}) {
    text += fmt::format("warpglass_traces{{state=\"{}\"}} {}\n", state,
                        database.Number("SELECT count(*) FROM traces WHERE state = ?1", {state}));
  }
  single("warpglass_stored_bytes", database.Number("SELECT sum(used_bytes) FROM projects"),
         "The size of all traces.");
  single("warpglass_disk_free_bytes", folder.FreeBytes(), "Room left in the data folder.");
  single("warpglass_index_backlog",
         database.Number("SELECT count(*) FROM traces WHERE state = 'completed' AND indexed = 0"),
         "Traces whose kernels are not yet in the history.");
  if (options_.s3) {
    single(
        "warpglass_s3_backlog",
        database.Number("SELECT count(*) FROM traces WHERE state = 'completed' AND archived = 0"),
        "Completed traces that are not yet in S3.");
  }
  single("warpglass_memory_budget_bytes", MemoryBudget::bytes(), "What all jobs may allocate.");
  single("warpglass_memory_used_bytes", MemoryBudget::used_bytes(),
         "What jobs and caches hold of that.");
  single("process_resident_memory_bytes", os::UsedMemory().resident_bytes, "Resident memory.");

  const std::lock_guard lock(mutex_);
  single("warpglass_received_bytes_total", received_bytes_, "Bytes of requests' bodies.");
  single("warpglass_sent_bytes_total", sent_bytes_, "Bytes of answers.");
  declare("warpglass_requests_total", "counter", "Requests, by route and status.");
  for (const auto& [key, count] : requests_) {
    text += fmt::format("warpglass_requests_total{{route=\"{}\",status=\"{}\"}} {}\n",
                        std::get<0>(key), std::get<1>(key), count);
  }
  constexpr std::string_view kDuration = "warpglass_request_duration_seconds";
  declare(kDuration, "histogram", "How long requests took.");
  for (size_t i = 0; i < within_.size(); ++i) {
    text += fmt::format("{}_bucket{{le=\"{}\"}} {}\n", kDuration, kBucketSeconds[i], within_[i]);
  }
  return text + fmt::format("{0}_bucket{{le=\"+Inf\"}} {1}\n{0}_sum {2}\n{0}_count {1}\n",
                            kDuration, count_, seconds_);
}

}  // namespace wg::team
