#include "net/socks.h"

#include <boost/asio/read.hpp>

#include "base/text.h"
#include "net/client.h"

namespace wg::net {

void ConnectThroughSocks(Connection& connection, const Url& proxy, const Url& target) {
  constexpr char kVersion = 5, kNoLogin = 0, kPassword = 2, kConnect = 1, kByName = 3, kIpv6 = 4;
  const auto counted = [](const std::string& text) {
    return static_cast<char>(text.size()) + text;
  };
  const auto ask = [&](const std::string& question, size_t answer_bytes) {
    std::string answer(answer_bytes, '\0');
    ErrorCode error;
    connection.Send(question, error);
    if (!error) boost::asio::read(connection, boost::asio::buffer(answer), error);
    if (error) throw Unavailable("the SOCKS proxy did not answer: {}.", error.message());
    return answer;
  };

  std::string_view password = proxy.credentials;
  const std::string user = PercentDecoded(TakeUntil(password, ':'));
  const char method = ask(kVersion + counted({kNoLogin, kPassword}), 2)[1];
  const std::string login = '\1' + counted(user) + counted(PercentDecoded(password));
  if (method != kNoLogin && (method != kPassword || ask(login, 2)[1] != 0)) {
    throw Error("the SOCKS proxy refused to let us in.");
  }

  const std::string port{static_cast<char>(target.port >> 8), static_cast<char>(target.port)};
  const std::string answer =
      ask(std::string{kVersion, kConnect, 0, kByName} + counted(target.host) + port, 4);
  if (answer[1] != 0) throw Unavailable("the SOCKS proxy did not reach {}.", target.authority);
  // The proxy's own address and port follow.
  const size_t address_bytes = answer[3] == kByName ? static_cast<uint8_t>(ask("", 1)[0])
                               : answer[3] == kIpv6 ? 16
                                                    : 4;
  ask("", address_bytes + 2);
}

}  // namespace wg::net
