#include "launch/launchpad.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <array>

#include "api/local_traces.h"
#include "base/shell_words.h"
#include "launch/run.h"
#include "launch/settings.h"
#include "os/clock.h"

namespace wg::launch {
namespace {

constexpr size_t kKeptRuns = 20;
constexpr std::chrono::seconds kLongestStart{30};

net::Response Finished(JsonWriter& json, int status = 200) {
  return net::Response::Json(json.End().Take(), status);
}

// The body is encoded as a query is.
record::RecordConfig ConfigInBody(net::Request& request) {
  return ConfigOf(net::Request::For("POST", "/?" + request.ReadAll()).query);
}

std::string PathParameter(const net::Request& request) {
  const std::string typed = request.Query("path").value_or("");
  if (typed.empty()) throw UsageError("no file was named.");
  return AbsolutePath(typed);
}

net::Response GetForm(const net::Request& /*request*/) {
  JsonWriter json;
  WriteFields(json.BeginObject().Member("folder", AbsolutePath("")));
  return Finished(json.Array("files", os::Glob("*.toml")));
}

net::Response GetSettings(const net::Request& request) {
  JsonWriter json;
  WriteValues(json.BeginObject(), LoadSettings(PathParameter(request)));
  return Finished(json);
}

net::Response PutSettings(net::Request& request) {
  const std::string path = PathParameter(request);
  SaveSettings(ConfigInBody(request), path, request.Integer("replace", 0) != 0);
  const std::array<std::string, 4> rerun{"warpglass", "trace", "--config", path};
  return Finished(JsonWriter().BeginObject().Member("command", QuoteForShell(rerun)));
}

net::Response GetOutput(const Run& run) {
  const OutputTail output = run.output();
  JsonWriter json;
  return Finished(json.BeginObject().Member("text", output.Text()).Member("cut", output.cut()));
}

// What `warpglass trace` said before it gave up.
std::string WhyNotStarted(const Run& run) {
  constexpr std::string_view kPrefix = "warpglass: ";
  std::string text = run.output().Text();
  text.erase(0, text.starts_with(kPrefix) ? kPrefix.size() : 0);
  text.erase(text.find_last_not_of('\n') + 1);
  return text.empty() ? "the run ended before its recording began." : text;
}

}  // namespace

void Launchpad::AddRoutes(net::Router& router, api::LocalTraces& traces) {
  traces_ = &traces;
  const auto add = [&](const char* method, const std::string& path, const net::Handler& handler) {
    router.Add({method, "/api/launch" + path, [this, handler](net::Request& request) {
                  CheckKey(request);
                  return handler(request);
                }});
  };
  add("GET", "", GetForm);
  add("GET", "/settings", GetSettings);
  add("PUT", "/settings", PutSettings);
  add("GET", "/runs", [this](net::Request&) { return ListRuns(); });
  add("POST", "/runs", [this](net::Request& request) { return StartRun(request); });
  add("GET", "/runs/{run}/output",
      [this](net::Request& request) { return GetOutput(*Find(request)); });
  add("POST", "/runs/{run}/{action}", [this](net::Request& request) { return Control(request); });
}

void Launchpad::CheckKey(const net::Request& request) const {
  const std::string wanted = "Bearer " + key_;
  const std::string_view given = request.Header("authorization");
  if (given.size() == wanted.size() &&
      CRYPTO_memcmp(given.data(), wanted.data(), wanted.size()) == 0) {
    return;
  }
  throw net::HttpError(403,
                       "the launch key is missing or wrong. `warpglass view --launch` printed it "
                       "when it started.");
}

net::Response Launchpad::ListRuns() {
  const std::lock_guard lock(mutex_);
  JsonWriter json;
  json.BeginObject().Key("runs").BeginArray();
  for (Entry& entry : runs_) WriteRun(json, entry);
  return Finished(json.End());
}

void Launchpad::WriteRun(JsonWriter& json, Entry& entry) {
  const Run::State state = entry.run->state();
  if (state.recording && entry.trace.empty()) entry.trace = traces_->Follow(state.recording->path);
  json.BeginObject().Member("id", entry.id).Member("started_ms", entry.started_ms);
  json.Member("stopped", state.stopped).Member("output_bytes", state.output_bytes);
  state.status ? json.Member("status", *state.status) : json.Key("status").Null();
  state.recording ? json.Member("trace", entry.trace) : json.Key("trace").Null();
  WriteValues(json, entry.run->config());
  json.End();
}

net::Response Launchpad::StartRun(net::Request& request) {
  record::RecordConfig config = ConfigInBody(request);
  std::unique_lock lock(mutex_);
  if (closed_) throw net::HttpError(503, "the dashboard is shutting down.");
  if (Going()) {
    throw net::HttpError(409,
                         "a run is still going, and two at once would slow each other.\n  Stop it, "
                         "or wait for its end.");
  }
  const std::shared_ptr<Run> run = Run::Start(executable_, std::move(config), grace_);
  Entry entry{++last_id_, os::WallNs() / os::kMillisecondNs, run};
  runs_.push_front(entry);
  lock.unlock();
  run->AwaitStart(kLongestStart);
  lock.lock();

  if (const Run::State state = run->state(); state.status && !state.recording) {
    std::erase_if(runs_, [&](const Entry& each) { return each.run == run; });
    if (last_id_ == entry.id) --last_id_;  // The user never sees this one.
    throw Error("{}", WhyNotStarted(*run));
  }
  if (runs_.size() > kKeptRuns) runs_.pop_back();
  JsonWriter json;
  WriteRun(json, entry);
  return net::Response::Json(json.Take(), 201);
}

net::Response Launchpad::Control(const net::Request& request) {
  const std::shared_ptr<Run> run = Find(request);
  const std::string& action = request.Part("action");
  if (action == "stop") {
    run->Stop();
  } else if (action == "toggle" || action == "dump") {
    const int signal = action == "dump" ? run->config().dump_signal : run->config().toggle_signal;
    if (signal == 0) throw UsageError("this run was started without --{}-signal.", action);
    run->Signal(signal);
  } else {
    throw net::HttpError(404, "a run takes stop, toggle and dump.");
  }
  return net::Response::Json("{}");
}

std::shared_ptr<Run> Launchpad::Find(const net::Request& request) {
  const int64_t id = net::WholeNumber("a run's id", request.Part("run"));
  const std::lock_guard lock(mutex_);
  const auto entry = std::ranges::find(runs_, id, &Entry::id);
  if (entry == runs_.end()) throw net::HttpError(404, "there is no run {}.", id);
  return entry->run;
}

std::shared_ptr<Run> Launchpad::Going() const {
  return runs_.empty() || runs_.front().run->state().status ? nullptr : runs_.front().run;
}

void Launchpad::Close(const std::function<void(std::string_view)>& tell) {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const std::shared_ptr<Run> run = Going();
  lock.unlock();
  if (!run) return;
  tell(fmt::format("stopping the run, which has {} s to end before it is killed.",
                   std::chrono::ceil<std::chrono::seconds>(grace_).count()));
  if (!run->state().stopped) run->Stop();
  run->AwaitEnd();
}

}  // namespace wg::launch
