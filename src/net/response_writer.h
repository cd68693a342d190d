#pragma once

#include <chrono>
#include <cstdint>

#include "net/connection.h"
#include "net/message.h"

namespace wg::net {

struct Framing {
  bool head_only = false;
  bool keep_alive = false;
  bool chunks = true;  // Without them, closing ends a body of unknown length.
};

// Counts the body in `sent_bytes`. If it throws, the connection is of no more use.
void WriteResponse(const Response& response, Framing framing, Connection& connection,
                   std::chrono::milliseconds stall, uint64_t& sent_bytes);

}  // namespace wg::net
