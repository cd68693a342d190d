#include "cli/upload_options.h"

#include <algorithm>

#include "base/shell_words.h"
#include "cli/api_key.h"
#include "cli/output.h"
#include "os/staged_file.h"
#include "os/variable.h"

namespace wg::cli {
namespace {

bool IsPrintableWord(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; });
}

// As an editor or a shell may have left it.
std::string Trimmed(std::string key) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (key.starts_with(kByteOrderMark)) key.erase(0, kByteOrderMark.size());
  key.erase(0, key.find_first_not_of(" \t\r\n"));
  key.erase(key.find_last_not_of(" \t\r\n") + 1);
  return key;
}

std::string ReadKey(const std::string& path) {
  std::string key(4096, '\0');
  key.resize(os::File::OpenForReading(path).Read(key));
  return key;
}

}  // namespace

std::string CheckedUrl(std::string url) {
  url.erase(std::min(url.find('#'), url.size()));  // As copied from a browser.
  url.erase(url.find_last_not_of('/') + 1);
  // Not quoted, since a job's log would then hold the password or token.
  if (url.find_first_of("?@") != std::string::npos) {
    throw UsageError(
        "a server's URL may have no password or query.\n  It is like "
        "https://warpglass.example.com.");
  }
  if ((!url.starts_with("http://") && !url.starts_with("https://")) || !IsPrintableWord(url)) {
    throw UsageError("'{}' is not a URL like https://warpglass.example.com.", url);
  }
  return url;
}

DestinationOptions::DestinationOptions(Arguments& arguments, const std::string& url_option) {
  arguments.Text(url_option, "URL", url_, "The team server (default: $WARPGLASS_URL)");
  arguments.Text("--key-file", "FILE", key_file_,
                 "A file that holds the API key (default: $WARPGLASS_API_KEY)");
  arguments.List("--tag", "TAG", tags_, "Tag the trace on the server; may be repeated");
}

team::client::Destination DestinationOptions::Resolve() const {
  const std::string url = url_.empty() ? os::Variable("WARPGLASS_URL") : url_;
  if (url.empty()) throw UsageError("no server was named.\n  Set WARPGLASS_URL to its URL.");
  const std::string key = Trimmed(key_file_.empty() ? TakeApiKey() : ReadKey(key_file_));
  if (key.empty()) {
    throw UsageError(
        "no API key was given.\n  Make one in the server's Settings, and set WARPGLASS_API_KEY.");
  }
  if (!IsPrintableWord(key)) {
    throw UsageError("{} does not hold just an API key, as ASCII or UTF-8 text.",
                     key_file_.empty() ? "WARPGLASS_API_KEY" : key_file_);
  }
  return {CheckedUrl(url), key, os::Variable("WARPGLASS_CA_FILE")};
}

std::vector<std::string> DestinationOptions::AsWords() const {
  std::vector<std::string> words;
  if (!url_.empty()) words.insert(words.end(), {"--url", url_});
  if (!key_file_.empty()) words.insert(words.end(), {"--key-file", key_file_});
  for (const std::string& tag : tags_) words.insert(words.end(), {"--tag", tag});
  return words;
}

LiveUpload::LiveUpload(Arguments& arguments) : destination_(arguments, "--upload-url") {
  arguments.Flag("--upload", wanted_, "Stream the trace to the team server while the job runs");
  arguments.Duration("--upload-wait", wait_ns_,
                     "Wait at most so long for it after the job (default: 2s)");
}

void LiveUpload::Resolve(const record::RecordConfig& config, const std::string& path) {
  if (!wanted_) {
    if (destination_.AsWords().empty()) return;
    throw UsageError("--upload-url, --key-file and --tag need --upload.");
  }
  if (os::IsWrittenInPlace(path)) {
    throw UsageError("--upload needs -o to name a regular file, and {} is not one.", path);
  }
  quiet_ = config.quiet;
  options_ = {
      .destination = destination_.Resolve(),
      .labels = {.tags = destination_.tags()},
      .path = path,
      .live = config.keep_last_ns == 0,
      .on_page =
          [quiet = quiet_](const std::string& page) {
            if (!quiet) Tell("watch it live at " + page);
          },
      .on_unavailable =
          [quiet = quiet_](std::string_view reason) {
            if (!quiet)
              Tell(fmt::format("cannot upload for now: {}\n  It will be tried again.", reason));
          },
      .on_refusal =
          [path](std::string_view reason) {
            Tell(fmt::format("cannot upload: {}\n  The job goes on, and is recorded to {}.", reason,
                             path));
          }};
}

pid_t LiveUpload::Start(const os::File& trace) {
  if (!wanted_) return 0;
  follower_ = std::make_unique<team::client::Follower>(options_, trace);
  return follower_->pid();
}

void LiveUpload::Finish(const std::string& path) {
  if (path.empty()) follower_.reset();
  if (!follower_) return;
  const team::client::Follower::Outcome outcome = follower_->Finish(path, wait_ns_);
  if (outcome.sent) {
    if (!quiet_) Tell("uploaded to " + outcome.text);
    return;
  }
  std::vector<std::string> command = destination_.AsWords();
  command.push_back(path.starts_with('-') ? "./" + path : path);
  Tell(fmt::format("the upload is not finished: {}\n  Finish it with: warpglass upload {}",
                   outcome.text, QuoteForShell(command)));
}

}  // namespace wg::cli
