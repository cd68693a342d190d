#pragma once

#include <string>

#include "support/http_client.h"
#include "support/run.h"

namespace wg::test {

// A program that prints the dashboard's URL.
class Dashboard {
 public:
  Dashboard(const Command& command, const RunOptions& options) : child(command, options) {
    const std::string out = child.WaitForOutput("/\n");
    const size_t port = out.find("http://127.0.0.1:") + 17;
    port_ = static_cast<uint16_t>(std::stoi(out.substr(port)));
    root_ = out.substr(out.find('/', port), 34);
  }

  HttpAnswer Get(const std::string& path) const { return Fetch(port_, "GET", root_ + path); }
  HttpAnswer Sql(const std::string& query, const std::string& parameters = "") const {
    return Fetch(port_, "POST", root_ + "api/traces/1/sql?" + parameters, query);
  }
  uint16_t port() const { return port_; }
  const std::string& root() const { return root_; }

  Child child;

 private:
  uint16_t port_;
  std::string root_;
};

}  // namespace wg::test
