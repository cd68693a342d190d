#include "team/monitor.h"

#include <fcntl.h>

#include <cerrno>
#include <sstream>

#include "base/inert.h"
#include "team/storage/s3.h"

namespace wg::team {
namespace {

std::string UserOf(const net::Request& request) {
  for (const auto& part : request.parts) {
    if (part.first == kUserPart) return part.second;
  }
  return "";
}

std::string Quoted(std::string_view text) {
  std::string json;
  AppendJsonString(text.substr(0, 512), json);
  return json;
}

int64_t ResidentBytes() {
  int64_t size_pages = 0;
  int64_t resident_pages = 0;
  std::istringstream(os::ReadSmallFile("/proc/self/statm").value_or("")) >> size_pages >>
      resident_pages;
  return resident_pages * getpagesize();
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
  log_ = os::Descriptor(path == "-"
                            ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)
                            : open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (!log_) throw Error("cannot open the request log {}: {}.", path, SystemMessage(errno));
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
  const std::string line = fmt::format(
      R"({{"time":"{}.{:03}Z","address":{},"user":{},"method":{},"path":{},"status":{},)"
      R"("received_bytes":{},"sent_bytes":{},"duration_ns":{}}})"
      "\n",
      FormatUtc(now_ms, "%Y-%m-%dT%H:%M:%S"), now_ms % 1000, Quoted(AddressOf(request, options_)),
      Quoted(UserOf(request)), Quoted(request.method), Quoted(request.path), exchange.status,
      request.body_bytes_read, exchange.sent_bytes, exchange.took.count());
  // In one write, so that lines do not mix. A log that cannot be written stops no request.
  [[maybe_unused]] const ssize_t written = write(log_.number(), line.data(), line.size());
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
  single("process_resident_memory_bytes", ResidentBytes(), "Resident memory.");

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
