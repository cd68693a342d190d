// The request log, and the figures for Prometheus.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "net/listener.h"
#include "os/log.h"
#include "team/options.h"
#include "team/storage/data_folder.h"

namespace wg::team {

// A name in Request::parts that no pattern gives, under which the guard leaves the user for the
// log.
inline constexpr std::string_view kUserPart = "@user";

// The client's address: the peer's, or the one that the proxy names.
std::string AddressOf(const net::Request& request, const Options& options);

// Any thread may call it.
class Monitor {
 public:
  explicit Monitor(const Options& options);

  void Note(const net::Exchange& exchange);
  // In Prometheus's text format.
  std::string Metrics(DataFolder& folder);

 private:
  static constexpr std::array kBucketSeconds{0.005, 0.025, 0.1, 0.5, 2.5, 10.0};

  void Log(const net::Exchange& exchange) const;

  const Options& options_;
  std::optional<os::Log> log_;
  std::mutex mutex_;
  std::map<std::tuple<std::string, int>, int64_t> requests_;  // By route and status.
  std::array<int64_t, kBucketSeconds.size()> within_{};
  int64_t count_ = 0;
  double seconds_ = 0;
  uint64_t received_bytes_ = 0;
  uint64_t sent_bytes_ = 0;
};

}  // namespace wg::team
