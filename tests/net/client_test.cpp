#include "net/client.h"

#include <gmock/gmock.h>

#include <future>
#include <random>

#include "net/certificate.h"
#include "net/listener.h"
#include "net/url.h"
#include "support/paths.h"
#include "support/relay.h"

namespace wg::net {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kOk = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

void ForgetProxies() {
  for (const char* name : {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy",
                           "ALL_PROXY", "no_proxy", "NO_PROXY", "SSL_CERT_FILE"}) {
    unsetenv(name);
  }
}

class Plain : public testing::Test {
 protected:
  Plain() {
    ForgetProxies();
    port_.Listen();
    client_.emplace(port_.url() + "/base");
  }

  os::Descriptor Accept() const {
    return os::Descriptor(accept4(port_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
  }

  // Reads a request until it ends with `last`, and answers it in pieces.
  static std::string Serve(const os::Descriptor& peer, std::string_view reply,
                           size_t piece = 1 << 20, std::string_view last = "\r\n\r\n") {
    std::string request;
    for (char byte = 0; !request.ends_with(last) && recv(peer.number(), &byte, 1, 0) == 1;) {
      request += byte;
    }
    for (size_t at = 0; at < reply.size(); at += piece) {
      send(peer.number(), &reply[at], std::min(piece, reply.size() - at), MSG_NOSIGNAL);
    }
    return request;
  }

  Reply Exchange(std::string_view reply, size_t piece = 1 << 20, std::string_view body = {}) {
    client_.emplace(port_.url());
    const std::jthread server([&] { Serve(Accept(), reply, piece); });
    return client_->Send("POST", "/", {}, body);
  }

  test::Port port_;
  std::optional<Client> client_;
};

TEST_F(Plain, SendsItsRequestBelowThePathOfItsUrl) {
  auto request = std::async([&] { return Serve(Accept(), kOk, 100, "234"); });
  EXPECT_EQ(client_->Send("PATCH", "/a?b", {{"C", "d"}}, "234").body, "ok");
  EXPECT_THAT(request.get(),
              testing::MatchesRegex("PATCH /base/a[?]b HTTP/1.1\r\nHost: 127.0.0.1:[0-9]+\r\n.*"
                                    "C: d\r\nContent-Length: 3\r\n\r\n234"));
}

TEST_F(Plain, GivesUpOnASilentServerAndWhenCalledOff) {
  EXPECT_THAT([&] { Client(port_.url(), {.stall_timeout = 20ms}).Send("GET", "/"); },
              ThrowsMessage<Unavailable>(HasSubstr("too long")));
  const std::string https = "https" + port_.url().substr(4);
  EXPECT_THROW(Client(https, {.connect_timeout = 20ms}).Send("GET", "/"), Unavailable);
  os::Alarm alarm;
  auto waiting = std::async(std::launch::async, [&] {
    Client(port_.url(), {.stall_timeout = 1h, .cancelled = &alarm}).Send("GET", "/");
  });
  EXPECT_EQ(waiting.wait_for(50ms), std::future_status::timeout);
  alarm.Ring();
  EXPECT_THROW(waiting.get(), Unavailable);
}

TEST_F(Plain, KeepsItsConnectionAndReplacesOneThatWasClosed) {
  const std::jthread server([&] {
    for (int connections = 0; connections < 2; ++connections) {
      const os::Descriptor peer = Accept();
      for (int requests = 0; requests < 2; ++requests) Serve(peer, kOk);
    }
  });
  for (int i = 0; i < 4; ++i) EXPECT_EQ(client_->Send("POST", "/", {}, {}).body, "ok");
}

TEST_F(Plain, HearsARefusalThatComesBeforeTheBodyIsTaken) {
  const std::string part(64 << 20, 'x');
  auto kept_open = std::async([&] {
    os::Descriptor peer = Accept();
    Serve(peer, "HTTP/1.1 413 No\r\nContent-Length: 0\r\n\r\n");
    return peer;
  });
  EXPECT_EQ(client_->Send("PATCH", "/", {}, part).status, 413);
  kept_open.wait();
  EXPECT_THROW(Exchange("", 1, part), Unavailable);
}

TEST_F(Plain, ReadsEachFramingInPiecesOfAnySize) {
  for (const std::string& reply :
       {std::string("HTTP/1.1 302 Found\r\nLOCATION: /x\r\nContent-Length: 5\r\n\r\nhello"),
        std::string("HTTP/1.0 302 Found\r\nLocation: /x\r\n\r\nhello"),
        std::string("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 302 Found\r\nLocation: /x\r\n"
                    "Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n")}) {
    for (const size_t piece : {1, 7, 1000}) {
      const Reply got = Exchange(reply, piece);
      EXPECT_EQ(got.status, 302);
      EXPECT_EQ(got.headers.at("location"), "/x");
      EXPECT_EQ(got.body, "hello");
    }
  }
}

TEST_F(Plain, NamesWhatIsWrongWithAReply) {
  for (size_t size = 1; size < kOk.size(); ++size) {
    EXPECT_THAT([&] { Exchange(kOk.substr(0, size)); },
                ThrowsMessage<Unavailable>(HasSubstr("cut off")));
  }
  EXPECT_THAT([&] { Exchange("SSH-2.0-OpenSSH_9.2\r\n\r\n"); },
              ThrowsMessage<Unavailable>(HasSubstr("not HTTP")));
  EXPECT_THAT([&] { Exchange("HTTP/1.1 200 OK\r\nContent-Length: 9999999999\r\n\r\n"); },
              ThrowsMessage<Error>(HasSubstr("the reply is over")));
  EXPECT_THAT([&] { Exchange("HTTP/1.1 200 OK\r\n\r\n" + std::string(2 << 20, 'x')); },
              ThrowsMessage<Error>(HasSubstr("the reply is over")));
  const test::Port closed;
  EXPECT_THAT([&] { Client(closed.url()).Send("POST", "/", {}, {}); },
              ThrowsMessage<Unavailable>(HasSubstr("Connection refused")));
}

TEST_F(Plain, AChangedReplyIsReadOrRefused) {
  const std::string whole =
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n";
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 500; ++i) {
    std::string reply = whole;
    reply[random() % reply.size()] = static_cast<char>(random());
    try {
      EXPECT_LT(Exchange(reply, 1 + random() % 40).body.size(), reply.size());
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, 500);
}

class Secure : public testing::Test {
 protected:
  Secure() { ForgetProxies(); }

  // Returns the URL of a server that echoes each body.
  std::string Start(const std::string& pem) {
    server_.emplace(ListenerOptions{.tls_certificate = pem, .tls_key = pem}, [](Request& request) {
      EXPECT_EQ(request.Header("proxy-authorization"), "");
      return Response::Of("text/plain", request.ReadAll());
    });
    return server_->url();
  }

  // Plays the proxy's part in `script`, which holds what it must hear and say in turn. Then it
  // passes everything on to the server.
  std::jthread Proxy(const std::vector<std::string>& script) {
    proxy_.Listen();
    return std::jthread([this, script] {
      const os::Descriptor client(accept4(proxy_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
      for (size_t i = 0; i < script.size(); i += 2) {
        std::string heard(script[i].size(), '\0');
        recv(client.number(), heard.data(), heard.size(), MSG_WAITALL);
        ASSERT_EQ(heard, script[i]);
        send(client.number(), script[i + 1].data(), script[i + 1].size(), MSG_NOSIGNAL);
      }
      test::Carry(client, server_->port(), [](bool, std::string&) { return true; });
    });
  }

  std::string ConnectRequest(std::string_view more_headers) const {
    return fmt::format("CONNECT {0} HTTP/1.1\r\nUser-Agent: warpglass/{1}\r\n{2}Host: {0}\r\n\r\n",
                       fmt::format("127.0.0.1:{}", server_->port()), WARPGLASS_VERSION,
                       more_headers);
  }
  std::string ProxyAuthority() const { return Url::Parse(proxy_.url())->authority; }

  test::TempDir folder_;
  std::string pem_ = test::WriteCertificate(folder_ / "server.pem");
  std::string body_ = std::string(900'000, 'x');
  test::Port proxy_;
  std::optional<Listener> server_;
};

TEST_F(Secure, TrustsTheGivenFileOrElseTheSystems) {
  const std::string url = Start(pem_);
  Client client(url, {.ca_file = pem_});
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(client.Send("POST", "/", {}, body_).body == body_);
  EXPECT_THAT([&] { Client(url).Send("GET", "/"); },
              ThrowsMessage<Error>(HasSubstr("not trusted")));
  setenv("SSL_CERT_FILE", pem_.c_str(), 1);
  EXPECT_EQ(Client(url).Send("GET", "/").status, 200);
  const std::string other = test::WriteCertificate(folder_ / "other.pem");
  EXPECT_THAT([&] { Client(url, {.ca_file = other}).Send("GET", "/"); },
              ThrowsMessage<Error>(HasSubstr("not trusted")));
  EXPECT_THAT([&] { Client(url, {.ca_file = folder_ / "none"}).Send("GET", "/"); },
              ThrowsMessage<Error>(HasSubstr("No such file")));
}

TEST_F(Secure, ChecksTheNameAndTheDate) {
  const auto by_name = [&] { return fmt::format("https://localhost:{}", server_->port()); };
  const auto get = [](const std::string& url, const std::string& pem) {
    return [=] { return Client(url, {.ca_file = pem}).Send("GET", "/").status; };
  };
  Start(pem_);
  EXPECT_THAT(get(by_name(), pem_), ThrowsMessage<Error>(HasSubstr("hostname mismatch")));
  const std::string named = test::WriteCertificate(folder_ / "named.pem", "DNS:localhost");
  EXPECT_THAT(get(Start(named), named), ThrowsMessage<Error>(HasSubstr("address mismatch")));
  EXPECT_EQ(get(by_name(), named)(), 200);
  const std::string old = test::WriteCertificate(folder_ / "old.pem", "IP:127.0.0.1", -60);
  EXPECT_THAT(get(Start(old), old), ThrowsMessage<Error>(HasSubstr("expired")));
}

TEST_F(Secure, TunnelsThroughAProxyThatAloneHearsItsPassword) {
  const std::string url = Start(pem_);
  const std::jthread proxy = Proxy({ConnectRequest("Proxy-Authorization: Basic bWU6YUBi\r\n"),
                                    "HTTP/1.0 200 Connection established\r\n\r\n"});
  setenv("HTTPS_PROXY", ("me:a%40b@" + ProxyAuthority()).c_str(), 1);
  Client client(url, {.ca_file = pem_});
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(client.Send("POST", "/", {}, body_).body == body_);
}

TEST_F(Secure, TellsOfAProxysRefusal) {
  const std::string url = Start(pem_);
  const std::jthread proxy = Proxy({ConnectRequest(""), "HTTP/1.1 407 Log in\r\n\r\n"});
  setenv("https_proxy", proxy_.url().c_str(), 1);
  EXPECT_THAT([&] { Client(url).Send("GET", "/"); }, ThrowsMessage<Error>(HasSubstr("status 407")));
}

TEST_F(Secure, GoesThroughASocksProxy) {
  using namespace std::string_literals;
  const std::string url = Start(pem_);
  const std::string port{static_cast<char>(server_->port() >> 8),
                         static_cast<char>(server_->port())};
  const std::jthread proxy = Proxy({"\5\2\0\2"s, "\5\2", "\1\2me\3a@b", "\1\0"s,
                                    "\5\1\0\3\t127.0.0.1"s + port, "\5\0\0\1\0\0\0\0\0\0"s});
  setenv("ALL_PROXY", ("socks5h://me:a%40b@" + ProxyAuthority()).c_str(), 1);
  EXPECT_TRUE(Client(url, {.ca_file = pem_}).Send("POST", "/", {}, body_).body == body_);
}

TEST_F(Secure, SpeaksTlsToAProxy) {
  setenv("http_proxy", Start(pem_).c_str(), 1);
  setenv("SSL_CERT_FILE", pem_.c_str(), 1);
  // Our server stands in for the proxy, and says that it was asked as one.
  EXPECT_THAT(Client(proxy_.url()).Send("GET", "/").body, HasSubstr("target must be a path"));
}

// Nothing is sent in these two.
TEST(ProxyFor, FollowsCurlsRules) {
  ForgetProxies();
  const auto proxy = [](const char* url) {
    const std::optional<Url> found = ProxyFor(*Url::Parse(url));
    return found ? fmt::format("{} {} {}", found->scheme, found->host, found->port) : "none";
  };
  setenv("HTTP_PROXY", "ignored.invalid", 1);
  setenv("HTTPS_PROXY", "https://secure.invalid/", 1);
  EXPECT_EQ(proxy("http://a.invalid"), "none");
  EXPECT_EQ(proxy("https://a.invalid"), "https secure.invalid 443");
  setenv("all_proxy", "any.invalid", 1);
  EXPECT_EQ(proxy("http://a.invalid"), "http any.invalid 1080");
  setenv("NO_PROXY", "a.invalid, .B.invalid,,10.1.0.0/16,fd00::/8 ::1,x/y", 1);
  for (const char* url : {"http://A.invalid:1", "https://x.a.invalid", "http://b.invalid",
                          "http://10.1.2.3", "http://[fd12::1]:80", "http://[::1]"}) {
    EXPECT_EQ(proxy(url), "none") << url;
  }
  for (const char* url : {"http://xa.invalid", "http://10.2.0.1", "http://[fe00::1]"}) {
    EXPECT_EQ(proxy(url), "http any.invalid 1080") << url;
  }
  setenv("http_proxy", "ftp://me:secret@any.invalid", 1);
  EXPECT_THAT([&] { proxy("http://c.invalid"); },
              ThrowsMessage<Error>(testing::Not(HasSubstr("secret"))));
  setenv("no_proxy", "*", 1);
  EXPECT_EQ(proxy("http://c.invalid"), "none");
}

TEST(Url, IsSplitOrRefused) {
  for (const char* text : {"a", "http://", "http://a:99999", "http://a:8x", "http://[::1]x"}) {
    EXPECT_FALSE(Url::Parse(text)) << text;
  }
  std::mt19937 random(1);
  int parsed = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string text = "https://me:pw@[::1]:8443/team";
    text[8 + random() % (text.size() - 8)] = ":/@[]0a"[random() % 7];
    const std::optional<Url> url = Url::Parse(text);
    if (!url) continue;
    ++parsed;
    EXPECT_TRUE(text.ends_with(url->authority + url->path)) << text;
    EXPECT_THAT(url->authority, HasSubstr(url->host));
  }
  EXPECT_GT(parsed, 0);
  EXPECT_LT(parsed, 2000);
}

}  // namespace
}  // namespace wg::net
