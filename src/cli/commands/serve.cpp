#include "cli/commands/serve.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/values.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/upload_options.h"
#include "os/launch/stop_signals.h"
#include "os/limits.h"
#include "os/thread.h"
#include "os/variable.h"
#include "team/server.h"
#include "team/storage/s3_credentials.h"

namespace wg::cli {
namespace {

constexpr int64_t kMostStoppingNs = 13 * os::kSecondNs;

void ParseListen(const std::string& text, team::Options& options) {
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0) {
    throw UsageError("'{}' is not like 127.0.0.1:7350, 0.0.0.0:443 or [::]:443.", text);
  }
  const int64_t port = ParseCount(text.substr(colon + 1));
  if (port > UINT16_MAX) throw UsageError("a port is at most {}.", UINT16_MAX);
  options.port = static_cast<uint16_t>(port);
  const bool bracketed = text[0] == '[' && text[colon - 1] == ']';
  options.host = bracketed ? text.substr(1, colon - 2) : text.substr(0, colon);
}

void DeclareSize(Arguments& arguments, const std::string& name, int64_t& target_bytes,
                 const std::string& help) {
  arguments.Custom(
      name, "SIZE", [&target_bytes](const std::string& text) { target_bytes = ParseBytes(text); },
      help);
}

void DeclareMs(Arguments& arguments, const std::string& name, int64_t& target_ms,
               const std::string& help) {
  const auto parse = [&target_ms](const std::string& text) {
    // A bare 30 would be seconds, where the user may have meant days.
    if (text.find_first_not_of("0123456789.") == std::string::npos) {
      throw UsageError("'{}' needs a unit, as in 30s or 30d.", text);
    }
    target_ms = ParseDurationNs(text) / os::kMillisecondNs;
    if (target_ms == 0) throw UsageError("{} is too short.", text);
  };
  arguments.Custom(name, "TIME", parse, help);
}

void DeclareLimits(Arguments& arguments, team::Limits& limits) {
  DeclareSize(arguments, "--max-upload", limits.upload_bytes, "The largest file (default: 16GiB)");
  DeclareSize(arguments, "--project-quota", limits.project_bytes,
              "What each project may hold (default: no limit)");
  DeclareSize(arguments, "--keep-free", limits.free_bytes,
              "Refuse uploads that leave less disk (default: 256MiB)");
  DeclareMs(arguments, "--retention", limits.retention_ms,
            "Delete traces so long after their upload, as in 90d");
  DeclareSize(arguments, "--memory", limits.memory_bytes,
              "For reading traces (default: half of what the process may have)");
  arguments.Count("--max-connections", limits.connections, "At once (default: 1024)");
  DeclareMs(arguments, "--stall-timeout", limits.stall_ms,
            "Drop a request that sends nothing for so long (default: 30s)");
}

// The first that is not empty.
std::string FirstOf(std::initializer_list<std::string> values) {
  const auto* found = std::ranges::find_if_not(values, &std::string::empty);
  return found == values.end() ? "" : *found;
}

// As with AWS's own tools, the variables come before the file. No service is asked.
void FindCredentials(team::S3Options& s3) {
  s3.access_key = os::Variable("AWS_ACCESS_KEY_ID");
  s3.secret_key = os::Variable("AWS_SECRET_ACCESS_KEY");
  s3.session_token = os::Variable("AWS_SESSION_TOKEN");
  if (s3.access_key.empty() != s3.secret_key.empty()) {
    throw UsageError("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together.");
  }
  if (!s3.access_key.empty()) {
    if (s3.session_token.empty()) return;
    Tell(
        "the credentials in AWS_SESSION_TOKEN will expire, and a variable cannot be renewed.\n"
        "  Put them in AWS_SHARED_CREDENTIALS_FILE instead, which is read for every request.");
    return;
  }
  s3.credentials_file = FirstOf(
      {os::Variable("AWS_SHARED_CREDENTIALS_FILE"), os::Variable("HOME") + "/.aws/credentials"});
  s3.profile = FirstOf({os::Variable("AWS_PROFILE"), "default"});
  try {
    team::WithCurrentCredentials(s3);
  } catch (const Error& error) {
    throw UsageError(
        "--storage needs credentials: {}\n"
        "  Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SHARED_CREDENTIALS_FILE.",
        error.what());
  }
}

team::S3Options Completed(team::S3Options s3, const std::string& storage) {
  s3.root = S3Root(storage);
  FindCredentials(s3);
  s3.region = FirstOf(
      {s3.region, os::Variable("AWS_REGION"), os::Variable("AWS_DEFAULT_REGION"), "us-east-1"});
  s3.endpoint =
      FirstOf({s3.endpoint, os::Variable("AWS_ENDPOINT_URL_S3"), os::Variable("AWS_ENDPOINT_URL"),
               fmt::format("https://s3.{}.amazonaws.com", s3.region)});
  s3.endpoint = CheckedUrl(s3.endpoint);
  if (std::ranges::count(s3.endpoint, '/') > 2) {
    throw UsageError("the S3 endpoint {} may not have a path.", s3.endpoint);
  }
  return s3;
}

team::Options ParseOptions(Words words) {
  team::Options options{.request_log = "-", .tell = Tell};
  team::S3Options s3;
  std::string storage;
  Arguments arguments("serve", "Runs the dashboard for a team, with accounts and uploads.");
  arguments.Text("--data", "DIR", options.data, "The folder that holds all its state");
  arguments.Required();
  arguments.Custom(
      "--listen", "HOST:PORT", [&](const std::string& text) { ParseListen(text, options); },
      "Where to listen (default: 127.0.0.1:7350); port 0 takes any");
  arguments.Custom(
      "--url", "URL", [&](const std::string& text) { options.url = CheckedUrl(text); },
      "The URL by which people reach it");
  arguments.Text("--tls-cert", "FILE", options.tls_certificate, "Serve HTTPS with this PEM chain");
  arguments.Text("--tls-key", "FILE", options.tls_key, "And this PEM key");
  arguments.Flag("--behind-proxy", options.behind_proxy,
                 "Take clients' addresses from X-Forwarded-For");
  arguments.Text("--request-log", "FILE|off", options.request_log,
                 "A JSON line for each request (default: standard error)");
  DeclareLimits(arguments, options.limits);
  arguments.Text("--storage", "s3://BUCKET/PREFIX", storage,
                 "Keep traces there, with their tables as Parquet");
  arguments.Text("--s3-endpoint", "URL", s3.endpoint,
                 "Default: $AWS_ENDPOINT_URL_S3, $AWS_ENDPOINT_URL, else Amazon's");
  arguments.Text("--s3-region", "NAME", s3.region,
                 "Default: $AWS_REGION, $AWS_DEFAULT_REGION, else us-east-1");
  DeclareSize(arguments, "--cache-size", s3.cache_bytes,
              "Of traces in S3, keep so much here too (default: 32GiB)");
  arguments.AllowConfigFile();
  arguments.Footer("For scripts, also while the server runs:\n" + ServeSubcommandList());
  arguments.Parse(words);

  if (options.tls_certificate.empty() != options.tls_key.empty()) {
    throw UsageError("--tls-cert and --tls-key go together.");
  }
  if (options.limits.connections == 0) throw UsageError("--max-connections is at least 1.");
  if (options.limits.memory_bytes != 0 && options.limits.memory_bytes < (16 << 20)) {
    throw UsageError("--memory is at least 16MiB.");
  }
  if (!storage.empty()) {
    options.s3 = Completed(s3, storage);
  } else if (!s3.endpoint.empty() || !s3.region.empty()) {
    throw UsageError("--s3-endpoint and --s3-region need --storage.");
  }
  return options;
}

void PrepareProcess(const team::Options& options) {
  // A closed log or a limit on file size is then an error to report.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  os::RaiseLimit(RLIMIT_NOFILE);
  // Conversions are as large as traces, and /tmp is often small or in memory.
  setenv("TMPDIR", (std::filesystem::absolute(options.data) / "tmp").c_str(), 1);
}

}  // namespace

std::string S3Root(const std::string& url) {
  constexpr std::string_view kScheme = "s3://";
  std::string root = url.starts_with(kScheme) ? url.substr(kScheme.size()) : "";
  root.erase(root.find_last_not_of('/') + 1);
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.' ||
           letter == '/';
  };
  if (root.empty() || !std::ranges::all_of(root, plain) ||
      ("/" + root).find("//") != std::string::npos ||
      ("/" + root).find("/.") != std::string::npos) {
    throw UsageError("'{}' is not like s3://BUCKET/PREFIX, in letters, digits and - _ . /", url);
  }
  return root;
}

int Serve(Words words) {
  if (!words.empty() && !words[0].starts_with('-')) return ServeSubcommand(words);
  const team::Options options = ParseOptions(words);
  if (options.data.empty()) throw UsageError("--data needs a folder's name.");
  PrepareProcess(options);
  const os::StopSignals signals;
  const team::Server server(options);
  if (!server.setup_link().empty()) {
    Tell("make the first administrator with this link, which works once:\n  " +
         server.setup_link());
  }
  if (!team::IsLoopback(options.host) && options.tls_key.empty() && !options.behind_proxy) {
    Tell("passwords and keys will cross the network unencrypted.\n  Add --tls-cert and --tls-key.");
  }
  fmt::print("{}\n", server.url());
  std::fflush(stdout);
  signals.Wait();
  // Some work cannot be cancelled, such as looking up a host. Ending at any moment loses nothing.
  os::StartBackgroundThread("wg-stop", [] {
    os::SleepNs(kMostStoppingNs);
    std::_Exit(0);
  });
  return 0;
}

}  // namespace wg::cli
