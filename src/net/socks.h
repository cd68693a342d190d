#pragma once

#include "net/connection.h"
#include "net/url.h"

namespace wg::net {

// Has the SOCKS5 proxy at the other end look up `target` and connect to it (RFC 1928 and 1929).
// Throws as Client::Send does.
void ConnectThroughSocks(Connection& connection, const Url& proxy, const Url& target);

}  // namespace wg::net
