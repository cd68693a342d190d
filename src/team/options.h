#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace wg::team {

struct Limits {
  int64_t upload_bytes = int64_t{16} << 30;
  int64_t project_bytes = 0;       // 0 is no limit. An administrator may set another for a project.
  int64_t free_bytes = 256 << 20;  // Uploads leave so much of the disk, for the database.
  int64_t retention_ms = 0;        // 0 keeps traces for ever.
  int64_t memory_bytes = 0;  // For all jobs together. 0 takes half of what the process can have.
  int64_t connections = 1024;
  int64_t stall_ms = 30'000;
};

struct S3Options {
  std::string root;  // BUCKET or BUCKET/PREFIX.
  std::string endpoint;
  std::string region;
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  // If there is a file, its profile gives those three anew for each request.
  std::string credentials_file;
  std::string profile;
  int64_t cache_bytes = int64_t{32} << 30;
};

struct Options {
  std::string data;
  std::string host = "127.0.0.1";
  uint16_t port = 7350;
  std::string url;  // As people reach it, if that is not where it listens.
  std::string tls_certificate;
  std::string tls_key;
  bool behind_proxy = false;
  std::string request_log;  // A path; "-" is standard error, and "off" is none.
  Limits limits;
  std::optional<S3Options> s3;
  // For trouble in the background. Any thread may call it.
  std::function<void(std::string_view)> tell;
};

inline bool IsLoopback(std::string_view host) {
  return host.starts_with("127.") || host == "::1" || host == "localhost";
}

}  // namespace wg::team
