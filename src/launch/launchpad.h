// The routes under /api/launch, which exist only in `view --launch`. The URL's token lets a person
// read traces, and may be shared. These routes run commands and show their secrets, so each also
// needs the key, which is in no answer and no request's URL.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "api/viewer.h"
#include "base/json.h"
#include "net/router.h"

namespace wg::launch {

class Run;

class Launchpad {
 public:
  // As for Run::Start.
  explicit Launchpad(std::string executable,
                     std::chrono::milliseconds grace = std::chrono::seconds(10))
      : executable_(std::move(executable)), grace_(grace) {}

  const std::string& key() const { return key_; }
  // It must outlive the router. The runs' traces are added to `traces`.
  void AddRoutes(net::Router& router, api::LocalTraces& traces);
  // Refuses further runs. If one is going, says so, stops it and waits for its end.
  void Close(const std::function<void(std::string_view)>& tell);

 private:
  struct Entry {
    int64_t id;
    int64_t started_ms;  // Since 1970.
    std::shared_ptr<Run> run;
    std::string trace;  // Its id, once it is known.
  };

  void CheckKey(const net::Request& request) const;
  net::Response ListRuns();
  net::Response StartRun(net::Request& request);
  net::Response Control(const net::Request& request);
  std::shared_ptr<Run> Find(const net::Request& request);
  std::shared_ptr<Run> Going() const;
  void WriteRun(JsonWriter& json, Entry& entry);

  const std::string executable_;
  const std::chrono::milliseconds grace_;
  const std::string key_ = api::NewToken();
  api::LocalTraces* traces_ = nullptr;

  std::mutex mutex_;
  std::deque<Entry> runs_;  // The latest first.
  int64_t last_id_ = 0;
  bool closed_ = false;
};

}  // namespace wg::launch
