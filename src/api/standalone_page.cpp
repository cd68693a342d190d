// An exported page holds the answers that the server would give.
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "analysis/table/units.h"
#include "analysis/views/views.h"
#include "api/page.h"
#include "api/routes.h"

namespace wg::api {
namespace {

namespace timeline = analysis::timeline;

constexpr size_t kMaxEvents = 200'000;
constexpr int64_t kThinnedBuckets = 4'000;
constexpr int kViewRows = 2'000;

class OneTrace : public TraceSource {
 public:
  OneTrace(store::Trace trace, const std::string& name)
      : entry_{"1", name, trace.file_bytes()}, trace_(std::move(trace)) {}

  std::vector<TraceEntry> List(const net::Request& /*request*/) override { return {entry_}; }
  FoundTrace Find(const net::Request& /*request*/, const std::string& /*id*/) override {
    return {entry_.name, served_};
  }
  session::ServedTrace& served() { return *served_; }

 private:
  TraceEntry entry_;
  store::Trace trace_;
  std::shared_ptr<session::ServedTrace> served_ = std::make_shared<session::ServedTrace>(
      session::ServedTrace::Open([this](const import::Progress&) { return std::move(trace_); }));
};

// The most that a row may have, such that all rows together have kMaxEvents, and a full row counts
// for that many. Nothing if no row needs thinning.
std::optional<size_t> RowLimit(const timeline::Timeline& index) {
  std::vector<size_t> sizes;
  for (const auto& track : index.tracks()) {
    if (track->rows.empty()) sizes.push_back(track->events());
    for (const timeline::Lane& row : track->rows) sizes.push_back(row.size());
  }
  std::ranges::sort(sizes);
  size_t left = kMaxEvents;
  for (size_t i = 0; i < sizes.size(); left -= sizes[i++]) {
    if (const size_t share = left / (sizes.size() - i); sizes[i] > share) return share;
  }
  return std::nullopt;
}

std::string PolicyHash(std::string_view text) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const uint8_t*>(text.data()), text.size(), digest.data());
  std::array<uint8_t, 2 * SHA256_DIGEST_LENGTH> base64{};
  EVP_EncodeBlock(base64.data(), digest.data(), digest.size());
  return fmt::format("'sha256-{}'", reinterpret_cast<const char*>(base64.data()));
}

}  // namespace

std::vector<std::string> WriteStandalonePage(store::Trace trace, const std::string& name,
                                             const net::Sink& sink) {
  const std::string script = PageFile("app.js"), style = PageFile("app.css");
  OneTrace source(std::move(trace), name);
  const auto whole = source.served().Indexed(timeline::Stage::kIdle);
  session::IndexedTrace shown{whole->opened, whole->timeline, whole->stages, whole->revision};
  const std::optional<size_t> row_limit = RowLimit(shown.timeline);
  const int64_t buckets = std::clamp(static_cast<int64_t>(row_limit.value_or(kThinnedBuckets)),
                                     int64_t{100}, kThinnedBuckets);
  if (row_limit) {
    shown.timeline.notes.push_back(fmt::format(
        "the timeline is thinned, as it has over {} events: a row with over {} shows only how busy "
        "it was, and its long events. `warpglass view` shows them all.",
        analysis::FormatCount(kMaxEvents),
        analysis::FormatCount(static_cast<int64_t>(*row_limit))));
  }

  JsonWriter data;
  data.BeginObject().Key("api/session").BeginObject().Member("mode", "export");
  data.Member("version", WARPGLASS_VERSION).End();
  data.Key("api/traces/1/tracks").Raw(TracksJson(shown));
  data.Key("api/traces/1/timeline");
  data.Raw(WholeTimelineJson(shown, buckets, row_limit.value_or(kMaxEvents)));
  net::Router router;
  AddTraceRoutes(router, source);
  const auto add = [&](const std::string& path, const std::string& query = {}) {
    net::Request request = net::Request::For("GET", fmt::format("/{}?{}", path, query));
    data.Key(path).Raw(
        net::Answer([&](net::Request& it) { return router.Dispatch(it); }, request).body);
  };
  for (const char* below : {"", "/1", "/1/summary", "/1/explain", "/1/views"}) {
    add(std::string("api/traces") + below);
  }
  for (const analysis::View& view : analysis::Views()) {
    add(fmt::format("api/traces/1/views/{}", view.name), fmt::format("limit={}", kViewRows));
  }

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
  return shown.timeline.notes;
}

}  // namespace wg::api
