// Where a request goes, and through which proxy.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace wg::net {

// SCHEME://[USER:PASSWORD@]HOST[:PORT][/PATH]
struct Url {
  // Nothing if it is malformed.
  static std::optional<Url> Parse(const std::string& text, uint16_t port_without_tls = 80);

  std::string scheme;       // In lower case.
  std::string credentials;  // USER:PASSWORD, still percent-encoded.
  std::string authority;    // The host and the port, as they were written.
  std::string host;         // In lower case, and with no brackets.
  uint16_t port = 0;
  std::string path;
};

// By curl's rules for http_proxy, https_proxy, all_proxy and no_proxy. Throws an Error if the
// variable names no proxy that we can use.
std::optional<Url> ProxyFor(const Url& target);

}  // namespace wg::net
