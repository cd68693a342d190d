#include "team/client/web_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/lowercase.h"
#include "os/library.h"

namespace wg::upload {
namespace {

struct Curl {
  decltype(&curl_global_init) global_init;
  decltype(&curl_easy_init) init;
  decltype(&curl_easy_cleanup) cleanup;
  decltype(&curl_easy_reset) reset;
  decltype(&curl_easy_setopt) set;
  decltype(&curl_easy_perform) perform;
  decltype(&curl_easy_getinfo) info;
  decltype(&curl_easy_strerror) describe;
  decltype(&curl_slist_append) append;
  decltype(&curl_slist_free_all) free_list;
};

Curl Load() {
  std::string why;
  auto library = os::Library::Load("libcurl.so.4", &why);
  if (!library) library = os::Library::Load("libcurl-gnutls.so.4");
  Curl curl{};
  if (!library || !library->Bind("curl_global_init", curl.global_init) ||
      !library->Bind("curl_easy_init", curl.init) ||
      !library->Bind("curl_easy_cleanup", curl.cleanup) ||
      !library->Bind("curl_easy_reset", curl.reset) ||
      !library->Bind("curl_easy_setopt", curl.set) ||
      !library->Bind("curl_easy_perform", curl.perform) ||
      !library->Bind("curl_easy_getinfo", curl.info) ||
      !library->Bind("curl_easy_strerror", curl.describe) ||
      !library->Bind("curl_slist_append", curl.append) ||
      !library->Bind("curl_slist_free_all", curl.free_list) ||
      curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
    throw Error("cannot load libcurl: {}.\n  Install it, as with: apt-get install curl", why);
  }
  return curl;
}

const Curl& Api() {
  static const Curl curl = Load();
  return curl;
}

struct Transfer {
  const WebOptions& options;
  Reply reply;
};

size_t OnBody(char* data, size_t, size_t size, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  if (transfer.reply.body.size() + size > transfer.options.max_reply_bytes) return 0;
  transfer.reply.body.append(data, size);
  return size;
}

size_t OnHeader(char* data, size_t, size_t size, void* context) {
  constexpr size_t kMostHeaders = 100;
  auto& headers = static_cast<Transfer*>(context)->reply.headers;
  const std::string_view line(data, size);
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos || headers.size() == kMostHeaders) return size;
  const std::string name = Lowercase(std::string(line.substr(0, colon)));
  std::string value(line.substr(std::min(line.find_first_not_of(' ', colon + 1), size)));
  value.erase(value.find_last_not_of("\r\n ") + 1);
  headers[name] = value;
  return size;
}

int OnProgress(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  const std::atomic<bool>* cancelled = static_cast<Transfer*>(context)->options.cancelled;
  return cancelled != nullptr && *cancelled ? 1 : 0;
}

}  // namespace

WebClient::WebClient(WebOptions options)
    : options_(std::move(options)), handle_(Api().init(), Api().cleanup) {
  if (handle_ == nullptr) throw Error("libcurl did not start.");
}

Reply WebClient::Send(const std::string& method, const std::string& url,
                      const std::vector<std::string>& headers, std::string_view body) {
  const Curl& curl = Api();
  const auto set = [&](CURLoption option, auto value) { curl.set(handle_.get(), option, value); };
  std::unique_ptr<curl_slist, decltype(curl.free_list)> list(curl.append(nullptr, "Expect:"),
                                                             curl.free_list);
  for (const std::string& header : headers) curl.append(list.get(), header.c_str());
  Transfer transfer{options_};
  std::array<char, CURL_ERROR_SIZE> detail{};

  curl.reset(handle_.get());
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_CUSTOMREQUEST, method.c_str());
  set(CURLOPT_HTTPHEADER, list.get());
  set(CURLOPT_USERAGENT, "warpglass/" WARPGLASS_VERSION);
  if (method != "GET" && method != "DELETE") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    set(CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());  // NOLINT(*-stringview-data-usage)
    set(CURLOPT_UPLOAD_BUFFERSIZE, 256L << 10);
  }
  if (!options_.ca_file.empty()) set(CURLOPT_CAINFO, options_.ca_file.c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_WRITEFUNCTION, &OnBody);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_HEADERFUNCTION, &OnHeader);
  set(CURLOPT_HEADERDATA, &transfer);
  set(CURLOPT_XFERINFOFUNCTION, &OnProgress);
  set(CURLOPT_XFERINFODATA, &transfer);
  set(CURLOPT_NOPROGRESS, 0L);

  const CURLcode code = curl.perform(handle_.get());
  curl.info(handle_.get(), CURLINFO_RESPONSE_CODE, &transfer.reply.status);
  curl.reset(handle_.get());  // It must not keep pointers into this frame.
  const std::string_view why = detail[0] != '\0' ? detail.data() : curl.describe(code);
  switch (code) {
    case CURLE_OK: return std::move(transfer.reply);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE: throw Error("the server's certificate is not trusted: {}.", why);
    case CURLE_WRITE_ERROR: throw Error("the reply is over {} bytes.", options_.max_reply_bytes);
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL: throw Error("{} cannot be used: {}.", url, why);
    default: throw Unavailable("{}.", why);
  }
}

}  // namespace wg::upload
