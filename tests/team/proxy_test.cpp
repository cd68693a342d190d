// Uploads of several parts to a real server, through TLS and through a proxy.
#include "net/certificate.h"
#include "support/relay.h"
#include "team/fixture.h"

namespace wg::test {
namespace {

constexpr int kKernelsOfThreeParts = 200'000;
constexpr std::string_view kProxyPassword = "Proxy-Authorization: Basic bWU6YUBi\r\n";  // me:a@b

// Whatever it is asked to reach, it connects only to the test's own server.
class TunnellingProxy {
 public:
  explicit TunnellingProxy(uint16_t server_port) {
    port_.Listen();
    thread_ = std::jthread([this, server_port](const std::stop_token& stop) {
      for (pollfd waiting{port_.descriptor(), POLLIN}; !stop.stop_requested();) {
        if (poll(&waiting, 1, 20) <= 0) continue;
        const os::Descriptor client(accept4(port_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
        if (!Admits(client)) continue;
        Carry(
            client, server_port,
            [this](bool, std::string& piece) {
              carried_ += piece;
              return true;
            },
            stop);
      }
    });
  }

  std::string authority() const { return port_.url().substr(std::string("http://").size()); }
  void Stop() { thread_ = {}; }
  // These two are for after Stop.
  const std::string& asked() const { return asked_; }
  const std::string& carried() const { return carried_; }

 private:
  bool Admits(const os::Descriptor& client) {
    asked_.clear();
    for (char byte = 0; !asked_.ends_with("\r\n\r\n") && recv(client.number(), &byte, 1, 0) == 1;) {
      asked_ += byte;
    }
    const bool known = asked_.find(kProxyPassword) != std::string::npos;
    const std::string_view answer =
        known ? "HTTP/1.1 200 OK\r\n\r\n" : "HTTP/1.1 407 Log in\r\n\r\n";
    send(client.number(), answer.data(), answer.size(), MSG_NOSIGNAL);
    return known;
  }

  Port port_;
  std::string asked_;
  std::string carried_;
  std::jthread thread_;
};

class UploadRoute : public ServerTest {
 protected:
  void StartWithTls() { Start({"--tls-cert", certificate_, "--tls-key", certificate_}); }
  Outcome UploadWith(const Command& environment, const Command& options = {}) {
    return Warpglass(Command{"upload", path_, "--retry-for", "0"} + options,
                     Client(Command{"no_proxy=", "NO_PROXY="} + environment));
  }
  // From the data folder, since the tests' own client speaks no TLS.
  bool IsKept(const std::string& url, const std::string& path) const {
    const std::string id = url.substr(url.rfind("/t/") + 3, 16);
    return ReadFile(data_ + "/traces/" + id + ".sent") == ReadFile(path);
  }

  std::string path_ = WriteTrace(folder_ / "a.wg", kKernelsOfThreeParts);
  std::string certificate_ = WriteCertificate(folder_ / "server.pem");
  std::string trust_ = "WARPGLASS_CA_FILE=" + certificate_;
};

TEST_F(UploadRoute, ThroughTlsOnlyIfTheCertificateIsTrusted) {
  StartWithTls();
  EXPECT_THAT(TryUpload({path_}).err, HasSubstr("certificate is not trusted"));
  EXPECT_TRUE(std::filesystem::is_empty(data_ + "/traces"));
  const Outcome outcome = UploadWith({"no_proxy=*", trust_});
  ASSERT_THAT(outcome.out, testing::StartsWith("https://127.0.0.1:")) << outcome.err;
  EXPECT_TRUE(IsKept(outcome.out, path_));
}

TEST_F(UploadRoute, ThroughAPlainProxy) {
  Start();
  const Port closed;
  const Relay proxy(port_, [&](bool to_server, std::string& piece) {
    const size_t at = to_server ? piece.find(" " + closed.url()) : std::string::npos;
    if (at != std::string::npos) piece.erase(at + 1, closed.url().size());
    return true;
  });
  const Outcome outcome = UploadWith({"http_proxy=" + proxy.url()}, {"--url", closed.url()});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(IsKept(outcome.out, path_));
}

TEST_F(UploadRoute, ThroughAProxysTunnelWhichSeesNoKey) {
  StartWithTls();
  const Port closed;
  const std::string server = closed.url().substr(std::string("http://").size());
  TunnellingProxy proxy(port_);
  EXPECT_THAT(
      UploadWith({trust_, "https_proxy=" + proxy.authority()}, {"--url", "https://" + server}).err,
      HasSubstr("status 407"));

  const Command environment{trust_, "no_proxy=", "NO_PROXY=", "WARPGLASS_URL=https://" + server,
                            "https_proxy=http://me:a%40b@" + proxy.authority()};
  const Outcome uploaded = UploadWith(environment);
  ASSERT_EQ(uploaded.status, 0) << uploaded.err;
  EXPECT_TRUE(IsKept(uploaded.out, path_));

  const std::string run = folder_ / "run.wg";
  const Outcome streamed = Warpglass(
      {"trace", "--upload", "--upload-wait", "60s", "-o", run, "--", "true"}, Client(environment));
  ASSERT_THAT(streamed.err, HasSubstr("uploaded to https://"));
  EXPECT_TRUE(IsKept(streamed.err, run));

  proxy.Stop();
  EXPECT_THAT(proxy.asked(), testing::StartsWith("CONNECT " + server + " HTTP/1.1\r\n"));
  EXPECT_GT(proxy.carried().size(), std::filesystem::file_size(path_));
  EXPECT_EQ((proxy.asked() + proxy.carried()).find(key_), std::string::npos);
}

}  // namespace
}  // namespace wg::test
