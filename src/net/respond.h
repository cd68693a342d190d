#pragma once

#include <cstdint>

#include "net/connection.h"
#include "net/message.h"

namespace wg::net {

struct Framing {
  bool head_only = false;
  bool keep_alive = false;
  bool chunks = true;  // Without them, closing ends a body of unknown length.
};

// Sends the response through Boost.Beast, and counts its body in `sent_bytes`. False if not all of
// it went out, after which the connection is of no more use.
bool Respond(const Response& response, Framing framing, Connection& connection,
             uint64_t& sent_bytes);

}  // namespace wg::net
