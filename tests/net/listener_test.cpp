#include "net/listener.h"

#include <gmock/gmock.h>
#include <openssl/ssl.h>

#include <future>
#include <random>

#include "net/certificate.h"
#include "net/router.h"
#include "support/http_client.h"
#include "support/paths.h"

namespace wg::net {
namespace {

using namespace std::chrono_literals;
using test::Fetch;
using test::HttpAnswer;
using test::HttpClient;
using test::Owned;
using testing::HasSubstr;

constexpr const char* kChunkedPost = "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";

class Http : public testing::Test {
 protected:
  Http() {
    router.Add({"POST", "/echo",
                [](Request& request) { return Response::Of("text/plain", request.ReadAll()); },
                100'000});
    router.Add({"GET", "/parts/{name}", [](Request& request) {
                  Response response = Response::Of("text/plain", request.Part("name"));
                  response.headers.emplace_back("Echo", request.Query("q").value_or(""));
                  return response;
                }});
    router.Add({"GET", "/stream", [](Request& request) {
                  return Response::Download("text/plain", "a\"\r\n.csv",
                                            [fails = request.Query("fail")](const Sink& sink) {
                                              for (const char* piece : {"one", "", "two"}) {
                                                sink(piece);
                                              }
                                              if (fails) throw Error("no more");
                                            });
                }});
  }

  uint16_t Start(const ListenerOptions& options = {}) {
    listener.emplace(options, [this](Request& request) { return router.Dispatch(request); });
    return listener->port();
  }

  HttpAnswer AnswerTo(std::string_view bytes) {
    HttpClient client(listener->port());
    client.Send(bytes);
    return client.Receive();
  }

  Router router;
  std::optional<Listener> listener;
};

TEST_F(Http, RoutesAndDecodes) {
  const uint16_t port = Start();
  const HttpAnswer answer = Fetch(port, "GET", "/parts/..%2Fa+b?q=x+y%0D%0AEvil:%201");
  EXPECT_EQ(answer.body, "../a+b");
  EXPECT_EQ(answer.Header("Echo"), "x y  Evil: 1");
  EXPECT_EQ(answer.Header("X-Content-Type-Options"), "nosniff");
  EXPECT_EQ(Fetch(port, "HEAD", "/parts/abc").Header("Content-Length"), "3");
  for (const char* path : {"/parts/", "/parts/a/b", "/echo/", "/"}) {
    EXPECT_EQ(Fetch(port, "GET", path).status, 404) << path;
  }
  EXPECT_EQ(Fetch(port, "GET", "/echo").Header("Allow"), "POST");
  EXPECT_EQ(Fetch(port, "GET", "/parts/%4").status, 400);
}

TEST_F(Http, StreamsAndShowsAFailureMidway) {
  const uint16_t port = Start();
  const HttpAnswer answer = Fetch(port, "GET", "/stream");
  EXPECT_EQ(answer.body, "onetwo");
  EXPECT_TRUE(answer.whole);
  EXPECT_THAT(answer.Header("Content-Disposition"), testing::EndsWith(".csv"));
  EXPECT_FALSE(Fetch(port, "GET", "/stream?fail").whole);
  EXPECT_EQ(AnswerTo("GET /stream HTTP/1.0\r\n\r\n").body, "onetwo");
}

TEST_F(Http, BodiesSurviveAnyChunksAndPackets) {
  HttpClient client(Start());
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    std::string body, wire = kChunkedPost;
    for (size_t chunks = random() % 5; chunks > 0; --chunks) {
      std::string chunk(1 + random() % (round % 2 == 0 ? 20 : 20'000), '\0');
      for (char& byte : chunk) byte = "\r\n0a"[random() % 4];
      wire += fmt::format("{:x};note=1\r\n{}\r\n", chunk.size(), chunk);
      body += chunk;
    }
    // The next request follows at once, in the same packet.
    wire += fmt::format("0\r\n\r\nPOST /echo HTTP/1.1\r\nContent-Length: {}\r\n\r\n{}", body.size(),
                        body);
    for (size_t at = 0, size = 0; at < wire.size(); at += size) {
      ASSERT_TRUE(client.Send(wire.substr(at, size = 1 + random() % (wire.size() / 4))));
    }
    ASSERT_EQ(client.Receive().body, body);
    ASSERT_EQ(client.Receive().body, body);
  }
}

TEST_F(Http, DamagedRequestsHarmNothing) {
  const uint16_t port = Start({.header_timeout = 20ms, .stall_timeout = 20ms});
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    std::string wire = std::string(kChunkedPost) + "3\r\nabc\r\n0\r\nA: b\r\n\r\n";
    for (size_t i = random() % 3; i < 3; ++i)
      wire[random() % wire.size()] = static_cast<char>(random());
    EXPECT_LT(AnswerTo(wire).status, 500) << wire;
  }
  HttpAnswer answer;  // On a loaded machine this client too may miss such short limits.
  for (int i = 0; i < 100 && answer.status != 200; ++i) answer = Fetch(port, "POST", "/echo", "ok");
  EXPECT_EQ(answer.body, "ok");
}

TEST_F(Http, RefusesWhatIsTooLargeOrAmbiguous) {
  const uint16_t port = Start();
  EXPECT_EQ(Fetch(port, "POST", "/echo", std::string(100'000, 'x')).status, 200);
  EXPECT_EQ(AnswerTo("POST /echo HTTP/1.1\r\nContent-Length: 100001\r\n\r\n").status, 413);
  EXPECT_EQ(AnswerTo(kChunkedPost + ("ffffff\r\n" + std::string(100'001, 'x'))).status, 413);
  EXPECT_EQ(AnswerTo(kChunkedPost + ("1;" + std::string(70'000, 'x'))).status, 413);
  std::string padded = kChunkedPost, many = "GET /parts/a HTTP/1.1\r\n";
  for (int i = 0; i < 200; ++i) {
    padded += fmt::format("1;{:a<1000}\r\nx\r\n", "");
    many += fmt::format("A: {:a<1000}\r\n", "");
  }
  EXPECT_EQ(AnswerTo(padded).status, 413);
  EXPECT_EQ(AnswerTo(many + "\r\n").status, 431);
  EXPECT_EQ(AnswerTo("GET /" + std::string(70'000, 'a')).status, 431);
  for (const char* headers :
       {"Transfer-Encoding: chunked\r\nContent-Length: 1",
        "Content-Length: 1\r\nTransfer-Encoding: chunked", "Content-Length: 1\r\nContent-Length: 2",
        "Transfer-Encoding: gzip", "Content-Length: -1", "Host: a\r\nHost: b"}) {
    EXPECT_EQ(AnswerTo(fmt::format("POST /echo HTTP/1.1\r\n{}\r\n\r\n", headers)).status, 400)
        << headers;
  }
}

TEST_F(Http, AsksForABodyOnlyWhenItIsRead) {
  HttpClient client(Start());
  const char* rest = " HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n";
  client.Send(std::string("POST /echo") + rest);
  EXPECT_EQ(client.Receive().status, 100);
  client.Send("ok");
  EXPECT_EQ(client.Receive().body, "ok");
  client.Send(std::string("POST /other") + rest);
  const HttpAnswer refusal = client.Receive();
  EXPECT_EQ(refusal.status, 404);
  EXPECT_EQ(refusal.Header("Connection"), "close");
}

TEST_F(Http, GivesUpOnAStalledOrTricklingBody) {
  const uint16_t port = Start({.stall_timeout = 200ms});
  EXPECT_EQ(AnswerTo("POST /echo HTTP/1.1\r\nContent-Length: 5\r\n\r\nab").status, 408);
  EXPECT_EQ(AnswerTo(kChunkedPost + std::string("5\r\nab")).status, 408);
  HttpClient client(port);
  client.Send(kChunkedPost);
  for (int sent = 0; sent < 1000 && !client.Readable(20); ++sent) client.Send("1\r\nx\r\n");
  EXPECT_TRUE(client.Readable(0));
  EXPECT_EQ(client.Receive().status, 408);
}

TEST_F(Http, GivesUpOnATricklingHeader) {
  HttpClient client(Start({.header_timeout = 200ms}));
  client.Send("GET /");
  for (int sent = 0; sent < 1000 && !client.Readable(20); ++sent) client.Send("a");
  EXPECT_TRUE(client.Readable(0));
  EXPECT_THAT(client.Receive().status, testing::AnyOf(408, 0));  // 0 if we were late to begin.
}

TEST_F(Http, GivesUpOnAClientThatDoesNotRead) {
  router.Add({"GET", "/endless", [](Request&) {
                return Response::Download("text/plain", "", [](const Sink& sink) {
                  for (;;) sink(std::string(1 << 16, 'x'));
                });
              }});
  std::promise<void> ended;
  HttpClient client(
      Start({.stall_timeout = 100ms, .log = [&](const Exchange&) { ended.set_value(); }}));
  client.Send("GET /endless HTTP/1.1\r\n\r\n");
  EXPECT_EQ(ended.get_future().wait_for(60s), std::future_status::ready);
  listener.reset();
}

TEST_F(Http, LimitsConnectionsAndStopsCleanly) {
  const uint16_t port = Start({.max_connections = 2});
  HttpClient idle(port), busy(port);
  idle.Send("GET /parts/a HTTP/1.1\r\n\r\n");
  EXPECT_EQ(idle.Receive().status, 200);
  busy.Send("POST /echo HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  EXPECT_EQ(busy.Receive().status, 100);
  const HttpAnswer refusal = HttpClient(port).Receive();
  EXPECT_EQ(refusal.status, 503);
  EXPECT_TRUE(refusal.whole);

  auto stopped = std::async(std::launch::async, [&] { listener->Stop(60s); });
  EXPECT_EQ(idle.Receive().status, 0);
  busy.Send("ok");
  EXPECT_EQ(busy.Receive().body, "ok");
  stopped.get();
}

TEST_F(Http, SpeaksTls) {
  const test::TempDir folder;
  const std::string pem = folder / "both.pem";
  EXPECT_THAT([&] { Start({.tls_certificate = pem, .tls_key = pem}); },
              testing::ThrowsMessage<Error>(HasSubstr("No such file")));
  test::WriteCertificate(pem);
  const uint16_t port = Start({.tls_certificate = pem, .tls_key = pem});
  EXPECT_THAT(listener->url(), testing::StartsWith("https://127.0.0.1:"));
  EXPECT_EQ(Fetch(port, "GET", "/parts/a").status, 0);

  const auto context = Owned<SSL_CTX_free>(SSL_CTX_new(TLS_client_method()));
  const auto client = Owned<BIO_free_all>(BIO_new_ssl_connect(context.get()));
  BIO_set_conn_hostname(client.get(), fmt::format("127.0.0.1:{}", port).c_str());
  const std::string body(90'000, 'x');
  const std::string request =
      "POST /echo HTTP/1.1\r\nConnection: close\r\nContent-Length: 90000\r\n\r\n" + body;
  ASSERT_EQ(BIO_puts(client.get(), request.c_str()), std::ssize(request));
  std::string answer, piece(4096, '\0');
  for (int size = 0; (size = BIO_read(client.get(), piece.data(), 4096)) > 0;) {
    answer.append(piece, 0, size);
  }
  EXPECT_TRUE(answer.starts_with("HTTP/1.1 200") && answer.ends_with("\r\n\r\n" + body));
}

}  // namespace
}  // namespace wg::net
