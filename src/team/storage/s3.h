// The few S3 requests that the archive needs. Credentials are those that the options give or
// name, and no others are looked for. A path is BUCKET/KEY, and needs no escapes but for '='.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "net/client.h"
#include "os/file.h"
#include "team/options.h"

namespace wg::team {

struct S3Request {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  // Names in lowercase.
  std::string_view body;
};

// The headers of the request with Signature Version 4.
net::Pairs SignedHeaders(const S3Options& options, S3Request request, int64_t now_ms);

// For one thread at a time. A request that fails for a reason that may pass is made a few more
// times. Failures are HttpErrors.
class S3 {
 public:
  S3(const S3Options& options, const os::Alarm& cancelled);

  void Put(const std::string& path, const os::File& file);
  void Get(const std::string& path, uint64_t bytes, os::File& into);
  void Delete(const std::string& path);

 private:
  net::Reply Send(const S3Request& request);
  net::Reply SendOnce(const S3Request& request);
  void PutParts(const std::string& path, const os::File& file, const std::string& upload);

  const S3Options& options_;
  const os::Alarm& cancelled_;
  net::Client client_;
};

// With a format of strftime's.
std::string FormatUtc(int64_t ms, const char* format);

}  // namespace wg::team
