#include "net/url.h"

#include <algorithm>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "os/variable.h"

namespace wg::net {
namespace {

std::string FirstVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = os::Variable(name); !value.empty()) return value;
  }
  return "";
}

// `network` is like 10.0.0.0/8 or fd00::/8.
bool IsInNetwork(const std::string& host, const std::string& network) {
  namespace ip = boost::asio::ip;
  const std::string hosts_network = host + network.substr(network.find('/'));
  const auto same = [&](auto parse) {
    boost::system::error_code ours, theirs;
    return parse(hosts_network, ours).canonical() == parse(network, theirs).canonical() && !ours &&
           !theirs;
  };
  return same([](const std::string& text, auto& error) {
           return ip::make_network_v4(text, error);
         }) ||
         same(
             [](const std::string& text, auto& error) { return ip::make_network_v6(text, error); });
}

bool IsExempt(const std::string& host) {
  std::string list = Lowercase(FirstVariable({"no_proxy", "NO_PROXY"}));
  if (list == "*") return true;
  std::ranges::replace(list, ' ', ',');
  for (std::string_view rest = list; !rest.empty();) {
    std::string entry(TakeUntil(rest, ','));
    if (entry.starts_with('.')) entry.erase(0, 1);
    if (entry.empty()) continue;
    if (host == entry || host.ends_with("." + entry)) return true;
    if (entry.find('/') != std::string::npos && IsInNetwork(host, entry)) return true;
  }
  return false;
}

}  // namespace

std::optional<Url> Url::Parse(const std::string& text, uint16_t port_without_tls) {
  const size_t scheme_end = text.find("://");
  if (scheme_end == std::string::npos) return std::nullopt;
  Url url{.scheme = Lowercase(text.substr(0, scheme_end))};
  const size_t path_start = std::min(text.find('/', scheme_end + 3), text.size());
  url.path = text.substr(path_start);
  url.authority = text.substr(scheme_end + 3, path_start - scheme_end - 3);
  if (const size_t at = url.authority.rfind('@'); at != std::string::npos) {
    url.credentials = url.authority.substr(0, at);
    url.authority.erase(0, at + 1);
  }

  std::string_view rest = url.authority;
  const bool bracketed = rest.starts_with('[');
  url.host =
      Lowercase(std::string(bracketed ? TakeUntil(rest, ']').substr(1) : TakeUntil(rest, ':')));
  if (bracketed && !TakeUntil(rest, ':').empty()) return std::nullopt;
  url.port = url.scheme == "https" ? 443 : port_without_tls;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), url.port);
  if (url.host.empty() || (!rest.empty() && (error != std::errc() || end != rest.end()))) {
    return std::nullopt;
  }
  return url;
}

std::optional<Url> ProxyFor(const Url& target) {
  // HTTP_PROXY is not read, since in a CGI program a request's header can set it.
  std::string text = target.scheme == "https"
                         ? FirstVariable({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
                         : FirstVariable({"http_proxy", "all_proxy", "ALL_PROXY"});
  if (text.empty() || IsExempt(target.host)) return std::nullopt;
  if (text.find("://") == std::string::npos) text.insert(0, "http://");
  std::optional<Url> proxy = Url::Parse(text, 1080);
  if (proxy && proxy->scheme == "socks5h") proxy->scheme = "socks5";
  if (!proxy ||
      (proxy->scheme != "http" && proxy->scheme != "https" && proxy->scheme != "socks5")) {
    // Not quoted, since it may hold a password.
    throw Error(
        "the proxy in {}_proxy or all_proxy cannot be used.\n"
        "  It must be like http://HOST:PORT, or the same with https or socks5.",
        target.scheme);
  }
  return proxy;
}

}  // namespace wg::net
