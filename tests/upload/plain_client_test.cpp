#include "team/client/plain_client.h"

#include <gmock/gmock.h>
#include <netinet/tcp.h>

#include <array>
#include <future>
#include <random>

#include "os/tcp.h"
#include "support/relay.h"

namespace wg::upload {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kOk = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

class Plain : public testing::Test {
 protected:
  Plain() {
    setenv("no_proxy", "*", 1);
    port_.Listen();
    client_ = PlainClient::For(port_.url() + "/base");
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

  Reply Exchange(std::string_view reply, size_t piece = 1 << 20, const Body& body = {}) {
    client_ = PlainClient::For(port_.url());
    const std::jthread server([&] { Serve(Accept(), reply, piece); });
    return client_->Send("POST", "/", {}, body);
  }

  test::Port port_;
  std::optional<PlainClient> client_;
};

TEST_F(Plain, LeavesTlsProxiesAndOddUrlsToLibcurl) {
  for (const char* url : {"https://a", "http://[::1]:80", "http://a:99999", "http://a:", "http://",
                          "http://a/b/../c", "http://a%2eb", "http://a.localhost"}) {
    EXPECT_FALSE(PlainClient::For(url)) << url;
  }
  setenv("http_proxy", "http://proxy", 1);
  EXPECT_TRUE(PlainClient::For("http://gpu-1.example.com:8080/team"));
  setenv("no_proxy", "other", 1);
  EXPECT_FALSE(PlainClient::For("http://gpu-1.example.com:8080/team"));
  unsetenv("http_proxy");
}

TEST_F(Plain, SendsAPartOfAFileAndNoticesOneThatHasShrunk) {
  os::File file = os::File::CreateTemporary("test");
  file.Write("0123456789");
  auto request = std::async([&] { return Serve(Accept(), kOk, 100, "234"); });
  EXPECT_EQ(client_->Send("PATCH", "/a?b", {"C: d"}, FilePart{&file, 2, 3}).body, "ok");
  EXPECT_THAT(request.get(),
              testing::MatchesRegex("PATCH /base/a[?]b HTTP/1.1\r\nHost: 127.0.0.1:[0-9]+\r\n.*"
                                    "Content-Length: 3\r\nC: d\r\n\r\n234"));
  EXPECT_THAT([&] { client_->Send("PATCH", "/", {}, FilePart{&file, 8, 3}); },
              ThrowsMessage<Error>(HasSubstr("shrunk")));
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
  os::File file = os::File::CreateTemporary("test");
  ASSERT_EQ(ftruncate(file.descriptor(), 256 << 20), 0);
  const FilePart part{&file, 0, 256 << 20};
  auto kept_open = std::async([&] {
    os::Descriptor peer = Accept();
    Serve(peer, "HTTP/1.1 413 No\r\nContent-Length: 0\r\n\r\n");
    return peer;
  });
  EXPECT_EQ(client_->Send("PATCH", "/", {}, part).status, 413);
  kept_open.wait();
  EXPECT_THROW(Exchange("", 1, FilePart{&file, 0, 16 << 20}), Unavailable);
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
  EXPECT_THAT([&] { PlainClient::For(closed.url())->Send("POST", "/", {}, {}); },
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

}  // namespace
}  // namespace wg::upload
