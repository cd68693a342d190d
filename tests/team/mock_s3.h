// An object store on loopback, with its objects as files in a folder. It checks each request's
// Signature Version 4 from what arrived, with none of the product's code for signing.
#pragma once

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "net/listener.h"
#include "support/paths.h"

namespace wg::test {

class MockS3 {
 public:
  struct Account {
    std::string key = "test";
    std::string secret = "test";
    std::string token;
    std::string region = "us-east-1";
  };
  struct Counts {
    int refusals = 0;
    int uploads_begun = 0;
    int uploads_aborted = 0;
    std::vector<std::string> denials;  // Why each request with a bad signature was denied.
  };
  // Gives the status with which to refuse a well signed request, or 0.
  using Refusal = std::function<int(const net::Request&)>;

  explicit MockS3(std::string folder) : folder_(std::move(folder)) {}

  std::string url() const { return listener_.url(); }
  Counts counts() const {
    const std::lock_guard lock(mutex_);
    return counts_;
  }
  // Any other key has then expired.
  void Accept(Account account) {
    const std::lock_guard lock(mutex_);
    account_ = std::move(account);
  }
  void Refuse(Refusal refusal) {
    const std::lock_guard lock(mutex_);
    refusal_ = std::move(refusal);
  }

 private:
  using Digest = std::array<uint8_t, 32>;

  static std::string HexOf(const Digest& digest) {
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }
  static std::string Hash(std::string_view text) {
    Digest digest{};
    EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
    return HexOf(digest);
  }
  template <class Key>
  static Digest Sign(const Key& key, std::string_view text) {
    Digest digest{};
    HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
         reinterpret_cast<const uint8_t*>(text.data()), text.size(), digest.data(), nullptr);
    return digest;
  }
  static std::string Escaped(std::string_view text, bool keep_slashes) {
    std::string escaped;
    for (const unsigned char byte : text) {
      const bool plain = std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == '.' ||
                         byte == '~' || (keep_slashes && byte == '/');
      escaped += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    }
    return escaped;
  }
  static std::string Setting(std::string_view authorization, const std::string& name) {
    const size_t at = authorization.find(name + "=");
    if (at == std::string_view::npos) return "";
    authorization.remove_prefix(at + name.size() + 1);
    return std::string(TakeUntil(authorization, ','));
  }
  static net::Response Failure(int status, std::string_view code) {
    return net::Response::Of("text/xml", fmt::format("<Error><Code>{}</Code></Error>", code),
                             status);
  }

  // What is wrong with the signature; empty if nothing.
  std::string Denial(const net::Request& request, const std::string& body) const {
    const std::string_view authorization = request.Header("authorization");
    const std::string time(request.Header("x-amz-date"));
    const std::string scope =
        fmt::format("{}/{}/s3/aws4_request", time.substr(0, 8), account_.region);
    if (!authorization.starts_with("AWS4-HMAC-SHA256 ")) return "the algorithm";
    if (Setting(authorization, "Credential") != account_.key + "/" + scope) return "the scope";
    if (request.Header("x-amz-security-token") != account_.token) return "the token";
    if (request.Header("x-amz-content-sha256") != Hash(body)) return "the body's hash";

    const std::string list = Setting(authorization, "SignedHeaders");
    std::set<std::string> names;
    for (std::string_view rest = list; !rest.empty();) names.emplace(TakeUntil(rest, ';'));
    for (const auto& [name, value] : request.headers) {
      const bool must = name == "host" || name == "content-type" || name == "content-md5" ||
                        name.starts_with("x-amz-");
      if (must && !names.contains(name)) return name + " is not signed";
    }
    std::set<std::string> query;
    for (const auto& [name, value] : request.query) {
      query.insert(Escaped(name, false) + "=" + Escaped(value, false));
    }
    std::string canonical =
        fmt::format("{}\n{}\n{}\n", request.method,
                    Escaped(net::PercentDecoded(request.path), true), fmt::join(query, "&"));
    for (const std::string& name : names) {
      canonical += fmt::format("{}:{}\n", name, request.Header(name));
    }
    canonical += fmt::format("\n{}\n{}", fmt::join(names, ";"), Hash(body));

    const Digest of_day = Sign("AWS4" + account_.secret, time.substr(0, 8));
    const Digest key = Sign(Sign(Sign(of_day, account_.region), "s3"), "aws4_request");
    const Digest signature =
        Sign(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, Hash(canonical)));
    return Setting(authorization, "Signature") == HexOf(signature) ? "" : "the signature";
  }

  net::Response Handle(net::Request& request) {
    request.max_body_bytes = 64 << 20;
    const std::string body = request.ReadAll();
    const std::lock_guard lock(mutex_);
    if (!Setting(request.Header("authorization"), "Credential").starts_with(account_.key + "/")) {
      ++counts_.refusals;
      return Failure(400, "ExpiredToken");
    }
    if (std::string denial = Denial(request, body); !denial.empty()) {
      counts_.denials.push_back(std::move(denial));
      return Failure(403, "AccessDenied");
    }
    if (const int status = refusal_ ? refusal_(request) : 0) {
      ++counts_.refusals;
      return Failure(status, status == 403 ? "AccessDenied" : "SlowDown");
    }
    const std::filesystem::path path = folder_ + net::PercentDecoded(request.path);
    if (request.Query("uploads")) {
      return net::Response::Of("text/xml",
                               fmt::format("<UploadId>a+{}</UploadId>", ++counts_.uploads_begun));
    }
    if (request.Query("uploadId")) return HandlePart(request, body, path);
    if (request.method == "GET") return Range(request, ReadFile(path));
    if (request.method == "DELETE") {
      std::filesystem::remove(path);
    } else {
      Store(path, body);
    }
    return {};
  }

  net::Response HandlePart(const net::Request& request, const std::string& body,
                           const std::filesystem::path& path) {
    const std::string upload = *request.Query("uploadId");
    net::Response response;
    if (request.method == "PUT") {
      const int64_t number = request.Integer("partNumber", 0);
      parts_[upload][number] = body;
      response.headers.emplace_back("ETag", fmt::format("\"tag{}\"", number));
      return response;
    }
    if (request.method == "DELETE") {
      ++counts_.uploads_aborted;
    } else {
      std::string object, list;
      for (const auto& [number, part] : parts_[upload]) {
        object += part;
        list += fmt::format(R"(<Part><PartNumber>{0}</PartNumber><ETag>"tag{0}"</ETag></Part>)",
                            number);
      }
      if (body != "<CompleteMultipartUpload>" + list + "</CompleteMultipartUpload>") {
        return Failure(400, "InvalidPart");
      }
      Store(path, object);
    }
    parts_.erase(upload);
    return response;
  }

  static net::Response Range(const net::Request& request, const std::string& object) {
    std::string_view range = request.Header("range");
    TakeUntil(range, '=');
    const size_t first = std::stoul(std::string(TakeUntil(range, '-')));
    const size_t last = std::stoul(std::string(range));
    return net::Response::Of("text/plain", object.substr(first, last - first + 1), 206);
  }

  static void Store(const std::filesystem::path& path, const std::string& bytes) {
    std::filesystem::create_directories(path.parent_path());
    WriteFile(path, bytes);
  }

  std::string folder_;
  mutable std::mutex mutex_;
  Account account_;
  Refusal refusal_;
  Counts counts_;
  std::map<std::string, std::map<int64_t, std::string>> parts_;  // By upload and number.
  net::Listener listener_{{}, [this](net::Request& request) { return Handle(request); }};
};

}  // namespace wg::test
