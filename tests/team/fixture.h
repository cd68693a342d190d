// A real `warpglass serve` on a folder and a port of its own.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <memory>
#include <random>
#include <thread>

#include "os/clock.h"
#include "store/trace.h"
#include "store/writer.h"
#include "support/http_client.h"
#include "support/paths.h"
#include "support/run.h"
#include "team/fields.h"
#include "team/protocol.h"

namespace wg::test {

using team::Fields;
using testing::HasSubstr;
using testing::Not;

template <class Condition>
bool Eventually(Condition holds) {
  for (const int64_t end_ns = os::NowNs() + 60 * os::kSecondNs; os::NowNs() < end_ns;) {
    if (holds()) return true;
    os::SleepNs(10 * os::kMillisecondNs);
  }
  return false;
}

// It takes about 24 bytes a kernel, and has 3 chunks before those that depend on `seed`.
inline std::string WriteTrace(const std::string& path, int kernels, uint64_t seed = 1,
                              std::string_view host = "node-1") {
  std::mt19937_64 random(seed);
  store::Writer writer(os::File::Create(path, os::IfExists::kReplace));
  writer.Add(store::RunRow{.start_ns = 0, .end_ns = 100LL * kernels, .host = host});
  writer.Add(store::DeviceRow{.device = 0, .name = "Test GPU"});
  writer.Flush();
  for (int64_t i = 0; i < kernels; ++i) {
    const auto noise = [&] { return static_cast<int64_t>(random() >> 1); };
    writer.Add(store::KernelRow{.name = "add",
                                .start_ns = 100 * i,
                                .end_ns = 100 * i + 10 + static_cast<int64_t>(seed),
                                .device = 0,
                                .correlation = noise(),
                                .graph = noise(),
                                .graph_node = noise()});
    if (i % 10'000 == 0) writer.Flush();
  }
  writer.Finish();
  return path;
}

inline std::string ChecksumOf(std::string_view bytes) {
  return team::FormatChecksum(team::Prefix{}.Then(bytes).checksum);
}

// Another tool's trace, in which a process is named by its command line.
inline std::string WriteTraceWithCommand(const std::string& path, int ranges = 1) {
  std::string text =
      R"([{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "app --token hunter2"}})";
  for (int i = 0; i < ranges; ++i) {
    text += R"(, {"ph": "X", "name": "a", "pid": 1, "tid": 1, "dur": 1, "ts": )" +
            std::to_string(i) + "}";
  }
  WriteFile(path, text + "]");
  return path;
}

inline std::string Bearer(const std::string& key) {
  return "Authorization: Bearer " + key + "\r\n";
}

// The text of the first member with that name, at any depth.
inline std::string Member(const std::string& json, const std::string& name) {
  const size_t at = json.find("\"" + name + "\":");
  if (at == std::string::npos) return "no " + name + " in " + json;
  const size_t from = json.find_first_not_of('"', at + name.size() + 3);
  return json.substr(from, json.find_first_of(json[from - 1] == '"' ? "\"" : ",}", from) - from);
}

class ServerTest : public testing::Test {
 protected:
  // Runs `warpglass serve WORDS --data ...`, and returns its output without the newline.
  std::string Admin(const Command& words) {
    const Outcome outcome = Warpglass(Command{"serve"} + words + Command{"--data", data_});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out.substr(0, outcome.out.find_last_not_of('\n') + 1);
  }

  void MakeKey() {
    Admin({"user", "add", "admin", "--admin"});
    key_ = Admin({"key", "add", "--user", "admin"});
  }

  void Start(const Command& options = {}, const Command& wrapper = {}) {
    if (key_.empty()) MakeKey();
    server_.reset();
    server_ =
        std::make_unique<Child>(wrapper +
                                    Command{BuildPath("bin/warpglass"), "serve", "--data", data_,
                                            "--listen", "127.0.0.1:0"} +
                                    options,
                                RunOptions{.environment = {"no_proxy=*", "AWS_ACCESS_KEY_ID=test",
                                                           "AWS_SECRET_ACCESS_KEY=test"}});
    url_ = server_->WaitForOutput("\n");
    url_.pop_back();
    port_ = PortOf(url_);
  }

  Outcome Stop() {
    kill(server_->pid(), SIGTERM);
    return server_->Wait();
  }

  static uint16_t PortOf(const std::string& url) {
    return std::stoi(url.substr(url.rfind(':') + 1));
  }

  RunOptions Client(const Command& environment = {}) const {
    return {.environment =
                Command{"no_proxy=*", "WARPGLASS_URL=" + url_, "WARPGLASS_API_KEY=" + key_} +
                environment};
  }

  Outcome TryUpload(const Command& words) { return Warpglass(Command{"upload"} + words, Client()); }

  // Returns the trace's id.
  std::string Upload(const Command& words) {
    const Outcome outcome = TryUpload(words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out.substr(outcome.out.rfind('/') + 1, 16);
  }

  // As the Uploads page does it, in one part. These return the trace's id.
  std::string SendBytes(const std::string& name, const std::string& bytes, size_t up_to) {
    const Fields begin{{"file_name", name},
                       {"fingerprint", ChecksumOf(bytes) + "-0"},
                       {"bytes", std::ssize(bytes)}};
    const std::string state = Call("POST", "/api/uploads", begin.Json()).body;
    std::string id = Member(state, "id");
    const size_t from = std::stoul(Member(state, "bytes"));
    if (from >= up_to) return id;
    const std::string target = "/api/uploads/" + id + "?offset=" + std::to_string(from) +
                               "&checksum=" + ChecksumOf(bytes.substr(0, up_to));
    EXPECT_EQ(Call("PATCH", target, bytes.substr(from, up_to - from)).status, 200);
    return id;
  }
  HttpAnswer Finish(const std::string& id, const std::string& bytes) {
    const Fields whole{{"bytes", std::ssize(bytes)}, {"checksum", ChecksumOf(bytes)}};
    return Call("POST", "/api/uploads/" + id + "/finish", whole.Json());
  }
  std::string Drop(const std::string& path) {
    const std::string bytes = ReadFile(path);
    std::string id = SendBytes(std::filesystem::path(path).filename(), bytes, bytes.size());
    EXPECT_EQ(Finish(id, bytes).status, 200);
    EXPECT_TRUE(Completes(id));
    const std::string state = Get("/api/uploads/" + id);
    EXPECT_EQ(Member(state, "bytes"), std::to_string(bytes.size()));
    EXPECT_EQ(Member(state, "checksum"), ChecksumOf(bytes));
    return id;
  }
  bool Completes(const std::string& id) {
    return Eventually([&] { return Member(Get("/api/uploads/" + id), "state") == "completed"; });
  }

  HttpAnswer Download(const std::string& id) {
    return Call("GET", "/api/team/traces/" + id + "/download");
  }

  HttpAnswer Call(std::string_view method, const std::string& target, std::string_view body = {}) {
    return Fetch(port_, method, target, body, Bearer(key_));
  }
  std::string Get(const std::string& target) { return Call("GET", target).body; }
  std::string Total(const std::string& query = "") {
    return Member(Get("/api/team/traces" + query), "total");
  }
  // As a truth value, so that a failure does not print megabytes.
  bool Holds(const std::string& id, const std::string& path) {
    return Download(id).body == ReadFile(path);
  }

  TempDir folder_;
  std::string data_ = folder_ / "data";
  std::string key_;
  std::string url_;
  uint16_t port_ = 0;
  std::unique_ptr<Child> server_;
};

}  // namespace wg::test
