// The team server: accounts, uploads and the dashboard over one data folder.
#pragma once

#include <memory>
#include <string>

#include "team/options.h"

namespace wg::net {
class Router;
}

namespace wg::team {

class Server {
 public:
  // Serves on threads of its own. Throws an Error.
  explicit Server(const Options& options);
  // Lets requests under way end, for up to 10 seconds.
  ~Server();

  // Where it listens.
  std::string url() const;
  // The link that makes the first administrator; empty if there is one.
  const std::string& setup_link() const;
  const net::Router& router() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace wg::team
