// An exported page holds the answers that the server would give.
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "api/page.h"
#include "api/routes.h"
#include "api/standalone_views.h"
#include "os/memory.h"

namespace wg::api {
namespace {

constexpr int64_t kMostEvents = 200'000;

class OneTrace : public TraceSource {
 public:
  OneTrace(const session::Snapshot::Pointer& snapshot, const std::string& name)
      : entry_{"1", name, snapshot->trace().file_bytes()},
        session_(std::make_shared<session::Session>(
            [snapshot](const import::Progress&) { return snapshot; })) {}

  std::vector<TraceEntry> List(const net::Request& /*request*/) override { return {entry_}; }
  FoundTrace Find(const net::Request& /*request*/, const std::string& /*id*/) override {
    return {entry_.name, session_};
  }
  auto Indexed() { return session_->Indexed(analysis::timeline::Stage::kIdle); }

 private:
  TraceEntry entry_;
  std::shared_ptr<session::Session> session_;
};

std::string PolicyHash(std::string_view text) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const uint8_t*>(text.data()), text.size(), digest.data());
  std::array<uint8_t, 2 * SHA256_DIGEST_LENGTH> base64{};
  EVP_EncodeBlock(base64.data(), digest.data(), digest.size());
  return fmt::format("'sha256-{}'", reinterpret_cast<const char*>(base64.data()));
}

}  // namespace

std::vector<std::string> WriteStandalonePage(const session::Snapshot::Pointer& snapshot,
                                             const std::string& name, const net::Sink& sink) {
  const std::string script = PageFile("app.js"), style = PageFile("app.css");
  OneTrace source(snapshot, name);
  const auto whole = source.Indexed();
  net::Router router;
  AddTraceRoutes(router, source);

  JsonWriter data;
  data.BeginObject().Key("api/session").BeginObject().Member("mode", "export");
  data.Member("version", WARPGLASS_VERSION).End();
  const auto add = [&](const std::string& below, std::string_view query = {}) {
    os::ReturnFreedMemory();  // Or what one answer freed would add to the peak of the next.
    const std::string path = "api/traces" + below;
    net::Request request = net::Request::For("GET", fmt::format("/{}?{}", path, query));
    data.Key(path).Raw(
        net::Answer([&](net::Request& it) { return router.Dispatch(it); }, request).body);
  };
  for (const char* below : {"/1/tracks", "/1/timeline"}) {
    add(below, fmt::format("events={}&buckets=4000&exact=1&whole_names=1", kMostEvents));
  }
  for (const char* below : {"", "/1", "/1/explain", "/1/views"}) add(below);
  add("/1/summary", fmt::format("limit={}", kMaxRows));
  std::vector<std::string> notes = TimelineNotes(whole->timeline, kMostEvents);
  std::ranges::move(WriteStandaloneViews(data, *snapshot), std::back_inserter(notes));

  sink(fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src {}; style-src {}; )"
                   R"(img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Warpglass</title>
<link rel="icon" href="data:,">
<style>{}</style>
</head>
<body>
<div id="app"></div>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="warpglass-data">)",
                   PolicyHash(script), PolicyHash(style), style));
  sink(data.End().Take());
  sink(fmt::format("</script>\n<script>{}</script>\n</body>\n</html>\n", script));
  return notes;
}

}  // namespace wg::api
