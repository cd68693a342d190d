#include "team/storage/s3.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "net/message.h"
#include "team/accounts/secrets.h"
#include "team/client/uploader.h"
#include "team/storage/database.h"
#include "team/storage/s3_credentials.h"

namespace wg::team {
namespace {

constexpr uint64_t kS3PartBytes = 16 << 20;
constexpr uint64_t kMostParts = 10'000;
constexpr int kMostAttempts = 5;

std::string EncodedPath(std::string_view path) { return "/" + net::PercentEncoded(path, "~/"); }

std::string EncodedQuery(const S3Request& request) {
  std::string query;
  for (const auto& [name, value] : request.query) {
    query +=
        fmt::format("{}{}={}", query.empty() ? "" : "&", name, net::PercentEncoded(value, "~"));
  }
  return query;
}

std::string Element(const std::string& xml, const std::string& name) {
  const size_t start = xml.find("<" + name + ">");
  if (start == std::string::npos) return "";
  const size_t from = start + name.size() + 2;
  return xml.substr(from, xml.find('<', from) - from);
}

std::string ReadPart(const os::File& file, uint64_t offset, uint64_t most) {
  std::string part(std::min(most, file.Size() - offset), '\0');
  part.resize(file.ReadAt(offset, part));
  return part;
}

// Credentials that have expired may have been renewed by the next attempt.
bool MayPass(int status, std::string_view code) {
  constexpr int kNotImplemented = 501;
  return (status >= 500 && status != kNotImplemented) || status == 408 || status == 429 ||
         code == "RequestTimeout" || code == "ExpiredToken" || code == "InternalError" ||
         code == "SlowDown";
}

}  // namespace

std::string FormatUtc(int64_t ms, const char* format) {
  return fmt::format(fmt::runtime(fmt::format("{{:{}}}", format)), fmt::gmtime(ms / 1000));
}

net::Pairs SignedHeaders(const S3Options& options, S3Request request, int64_t now_ms) {
  const std::string time = FormatUtc(now_ms, "%Y%m%dT%H%M%SZ");
  const std::string day = time.substr(0, 8);
  const std::string body_hash = Sha256Hex(request.body);
  request.headers["host"] = options.endpoint.substr(options.endpoint.find("//") + 2);
  request.headers["x-amz-content-sha256"] = body_hash;
  request.headers["x-amz-date"] = time;
  if (!options.session_token.empty()) {
    request.headers["x-amz-security-token"] = options.session_token;
  }
  net::Pairs headers(request.headers.begin(), request.headers.end());
  std::string names, lines;
  for (const auto& [name, value] : request.headers) {
    names += (names.empty() ? "" : ";") + name;
    lines += fmt::format("{}:{}\n", name, value);
  }
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, EncodedPath(request.path),
                  EncodedQuery(request), lines, names, body_hash);
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, options.region);
  std::string code = "AWS4" + options.secret_key;
  for (const std::string& step :
       {day, options.region, std::string("s3"), std::string("aws4_request"),
        fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, Sha256Hex(canonical))}) {
    code = HmacSha256(code, step);
  }
  headers.emplace_back(
      "Authorization",
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  options.access_key, scope, names, Hex(code)));
  return headers;
}

S3::S3(const S3Options& options, const os::Alarm& cancelled)
    : options_(options),
      cancelled_(cancelled),
      client_(options.endpoint, {.max_reply_bytes = kS3PartBytes, .cancelled = &cancelled}) {}

net::Reply S3::Send(const S3Request& request) {
  client::Backoff backoff;
  for (int attempt = 1;; ++attempt) {
    try {
      return SendOnce(request);
    } catch (const net::Unavailable& error) {
      const os::Deadline next =
          os::Deadline::clock::now() + std::chrono::nanoseconds(backoff.NextNs());
      if (attempt == kMostAttempts ||
          os::WaitUntilReady(cancelled_.descriptor(), os::Direction::kIn, next)) {
        throw net::HttpError(503, "{}", error.what());
      }
    } catch (const Error& error) {
      throw net::HttpError(503, "{}", error.what());
    }
  }
}

// Throws Unavailable if another attempt may succeed.
net::Reply S3::SendOnce(const S3Request& request) {
  const std::string target =
      EncodedPath(request.path) + (request.query.empty() ? "" : "?") + EncodedQuery(request);
  // A store may refuse a request with a Content-Type that the signature does not cover.
  S3Request typed = request;
  if (request.method == "PUT" || request.method == "POST") {
    typed.headers.emplace("content-type", "application/octet-stream");
  }
  net::Reply reply;
  try {
    const net::Pairs headers = SignedHeaders(WithCurrentCredentials(options_), typed, NowMs());
    reply = client_.Send(request.method, target, headers, request.body);
  } catch (const Error& error) {
    // That includes a credentials file that was read while it was being rewritten.
    throw net::Unavailable("cannot reach S3 at {}: {}", options_.endpoint, error.what());
  }
  // Joining parts may fail after the status has been sent.
  const bool failed_late = request.method == "POST" && !Element(reply.body, "Code").empty();
  const bool already_gone = request.method == "DELETE" && reply.status == 404;
  if ((reply.status / 100 == 2 || already_gone) && !failed_late) return reply;
  const std::string code = Element(reply.body, "Code");
  const std::string refusal =
      fmt::format("S3 refused {} s3://{} with status {}: {} {}", request.method, request.path,
                  reply.status, code, Element(reply.body, "Message"));
  if (MayPass(reply.status, code)) throw net::Unavailable("{}", refusal);
  throw Error("{}", refusal);
}

void S3::Put(const std::string& path, const os::File& file) {
  if (file.Size() <= kS3PartBytes) {
    Send({.method = "PUT", .path = path, .body = ReadPart(file, 0, kS3PartBytes)});
    return;
  }
  const std::string upload = Element(Send({"POST", path, {{"uploads", ""}}}).body, "UploadId");
  try {
    PutParts(path, file, upload);
  } catch (const Error&) {
    try {
      SendOnce({"DELETE", path, {{"uploadId", upload}}});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure says more.
    }
    throw;
  }
}

void S3::PutParts(const std::string& path, const os::File& file, const std::string& upload) {
  const uint64_t part_bytes = std::max(kS3PartBytes, file.Size() / kMostParts + 1);
  std::string list = "<CompleteMultipartUpload>";
  for (uint64_t index = 0; index * part_bytes < file.Size(); ++index) {
    const std::string number = std::to_string(index + 1);
    net::Reply reply = Send({.method = "PUT",
                             .path = path,
                             .query = {{"partNumber", number}, {"uploadId", upload}},
                             .body = ReadPart(file, index * part_bytes, part_bytes)});
    list += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number,
                        reply.headers["etag"]);
  }
  list += "</CompleteMultipartUpload>";
  Send({.method = "POST", .path = path, .query = {{"uploadId", upload}}, .body = list});
}

void S3::Get(const std::string& path, uint64_t bytes, os::File& into) {
  for (uint64_t at = 0; at < bytes; at += kS3PartBytes) {
    const uint64_t size = std::min(kS3PartBytes, bytes - at);
    const net::Reply reply =
        Send({"GET", path, {}, {{"range", fmt::format("bytes={}-{}", at, at + size - 1)}}});
    if (reply.body.size() != size) throw net::HttpError(502, "s3://{} has another size.", path);
    into.Write(reply.body);
  }
}

void S3::Delete(const std::string& path) { Send({"DELETE", path}); }

}  // namespace wg::team
