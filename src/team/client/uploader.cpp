#include "team/client/uploader.h"

#include <algorithm>

#include "base/text.h"
#include "os/clock.h"
#include "sql/text.h"
#include "team/accounts/names.h"

namespace wg::team::client {
namespace {

constexpr std::string_view kJson = "application/json";
constexpr int64_t kMostVariants = 1000;

std::string WithoutOddLetters(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == 0x7f || letter == '\\'; },
      '_');
  return name;
}

// As many of the innermost folders as the server takes. It refuses a name with "../" in it.
std::string FolderName(const std::string& path) {
  constexpr size_t kMostBytes = 255;
  std::string name = WithoutOddLetters(sql::RepairUtf8(path, "_").value_or(path));
  while (name.size() > kMostBytes || name.find("../") != std::string::npos) {
    const size_t slash = name.find('/');
    name.erase(0, slash == std::string::npos ? slash : slash + 1);
  }
  return Folded(name).empty() ? "" : name;
}

std::string Reason(const net::Reply& reply) {
  try {
    return Fields::Parse(reply.body).Text("error");
  } catch (const BadFields&) {
    const auto moved = reply.headers.find("location");
    return moved != reply.headers.end() ? fmt::format("it redirects to {}.", moved->second)
                                        : fmt::format("it answered with status {}.", reply.status);
  }
}

// An older server lacks some flags.
bool IsSet(const Fields& state, const std::string& flag) {
  return state.Has(flag) && state.Flag(flag);
}

std::string IdOf(const Fields& state) {
  const std::string& id = state.Text("id");
  if (id.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw BadFields("its id is not hexadecimal.");
  }
  return id;
}

}  // namespace

Uploader::Uploader(Destination destination, os::File file, Labels labels, CommandHandling commands)
    : destination_(std::move(destination)),
      file_(std::move(file)),
      labels_(std::move(labels)),
      commands_(commands),
      client_(destination_.url, {.ca_file = destination_.ca_file}) {}

std::string Uploader::page() const {
  return id_.empty() ? "" : fmt::format("{}/#/t/{}", destination_.url, id_);
}

Uploader::Stage Uploader::Step(bool whole) {
  if (whole && !whole_bytes_) whole_bytes_ = file_.Size();
  const uint64_t file_bytes = Bytes();
  try {
    if (id_.empty()) {
      if (!whole && !HeadBytes(file_)) return Stage::kCaughtUp;
      Begin(whole);
    } else if (held_.bytes < file_bytes) {
      Append(file_bytes);
    } else if (whole) {
      Finish();
    }
  } catch (const BadFields& error) {
    throw Error("{} does not answer as a Warpglass server: {}", destination_.url, error.what());
  }
  const bool caught_up = !id_.empty() && held_.bytes >= file_bytes;
  return !whole && caught_up ? Stage::kCaughtUp : stage_;
}

void Uploader::CheckAccess() {
  const Fields request{{"file_name", "-"}, {"fingerprint", "-"}, {"tags", labels_.tags}};
  Call("POST", "/plan", kJson, request.Json());
}

void Uploader::Begin(bool whole) {
  Fields request{{"file_name", WithoutOddLetters(std::string(FileName(file_.name())))},
                 {"folder", FolderName(labels_.folder)},
                 {"tags", labels_.tags}};
  if (whole_) request.Set("checksum", FormatChecksum(whole_->checksum));
  if (!labels_.name.empty()) request.Set("name", labels_.name);
  if (whole) request.Set("bytes", static_cast<int64_t>(Bytes()));
  if (commands_.source) request.Set("source_bytes", static_cast<int64_t>(commands_.source->bytes));
  if (!head_) head_ = Extend(file_, {}, HeadBytes(file_).value_or(Bytes()));
  const uint64_t checksum = commands_.source.value_or(*head_).checksum;
  request.Set("fingerprint", fmt::format("{}-{}", FormatChecksum(checksum), variant_));
  const Fields state = Call("POST", "", kJson, request.Json());
  Adopt(state);
  // Finishing once more gives a trace that was already there our tags.
  if (!IsSet(state, "contains")) stage_ = Stage::kBehind;
}

void Uploader::Append(uint64_t file_bytes) {
  std::string part(std::min<uint64_t>(kPartBytes, file_bytes - held_.bytes), '\0');
  if (file_.ReadAt(held_.bytes, part) < part.size()) throw Error("the file has shrunk.");
  const Prefix next = held_.Then(part);
  sent_any_ = true;
  const Fields state = Call(
      "PATCH",
      fmt::format("/{}?offset={}&checksum={}", id_, held_.bytes, FormatChecksum(next.checksum)),
      "application/octet-stream", part);
  held_ = next;
  Adopt(state);
}

void Uploader::Finish() {
  Fields request{{"bytes", static_cast<int64_t>(held_.bytes)},
                 {"checksum", FormatChecksum(held_.checksum)},
                 {"tags", labels_.tags},
                 {"keep_arguments", commands_.keep_arguments}};
  if (commands_.source && commands_.source != held_) {
    request.Set("source_bytes", static_cast<int64_t>(commands_.source->bytes));
    request.Set("source_checksum", FormatChecksum(commands_.source->checksum));
  }
  Adopt(Call("POST", "/" + id_ + "/finish", kJson, request.Json()));
}

Fields Uploader::Call(const std::string& method, const std::string& path, std::string_view type,
                      std::string_view body) {
  const net::Pairs headers{{"Authorization", "Bearer " + destination_.key},
                           {"Content-Type", std::string(type)}};
  const net::Reply reply = client_.Send(method, "/api/uploads" + path, headers, body);
  // A conflict also tells where the upload stands, as after an answer that was lost.
  if (reply.status == 200 || reply.status == 409) return Fields::Parse(reply.body);
  constexpr int kDamagedOnTheWay = 422;
  constexpr int kNoRoom = 507;
  if (reply.status == 408 || reply.status == 429 || reply.status == kDamagedOnTheWay ||
      (reply.status >= 500 && reply.status != kNoRoom)) {
    throw net::Unavailable("{}", Reason(reply));
  }
  throw Error("the server refused it: {}", Reason(reply));
}

// Believes the server only as far as the file bears it out.
void Uploader::Adopt(const Fields& state) {
  const std::string& word = state.Text("state");
  if (word == "failed") throw Error("the server refused it: {}", state.Text("problem"));
  const Prefix theirs{static_cast<uint64_t>(state.Count("bytes")),
                      ParseChecksum(state.Text("checksum")).value_or(0)};
  // Once the server has the source, or its import from anyone, there is nothing more to send.
  if (commands_.source == theirs) whole_bytes_ = theirs.bytes;
  if (AdoptAsEarlierCopy(state, theirs.bytes)) return;
  if (head_ == theirs || commands_.source == theirs) held_ = theirs;
  held_ = Extend(file_, theirs.bytes >= held_.bytes ? held_ : Prefix{}, theirs.bytes);
  // Someone may have uploaded a copy of the file while it was still being recorded.
  const bool continues = theirs.bytes < Bytes() && IsSet(state, "open_ended") && !commands_.source;
  const bool closed = word != "uploading" && !continues;
  const bool lacks_arguments = commands_.keep_arguments && IsSet(state, "masked");
  if (held_ != theirs || (closed && theirs.bytes < Bytes()) || lacks_arguments) {
    if (++variant_ == kMostVariants) throw Error("too many other traces begin as this one does.");
    return StartOver();
  }
  id_ = IdOf(state);
  problem_ = state.TextOr("problem");
  stage_ = !closed ? Stage::kBehind : word == "completed" ? Stage::kCompleted : Stage::kSent;
}

// If the server's trace is longer than the file, only the server can say whether it begins with
// the file. Begin asks that. Returns false if it does not, or is no longer.
bool Uploader::AdoptAsEarlierCopy(const Fields& state, uint64_t their_bytes) {
  if (!whole_bytes_ || their_bytes <= *whole_bytes_ || commands_.source) return false;
  if (IsSet(state, "contains")) {
    id_ = IdOf(state);
    stage_ = Stage::kCompleted;
    return true;
  }
  const bool asked = whole_ && id_.empty();
  if (asked) return false;
  if (!whole_) whole_ = Extend(file_, {}, *whole_bytes_);
  StartOver();
  return true;
}

void Uploader::StartOver() {
  id_.clear();
  held_ = {};
  stage_ = Stage::kBehind;
}

int64_t Backoff::NextNs() {
  const int64_t most_ns = (100 * os::kMillisecondNs) << std::min(failures_++, 7);
  return std::uniform_int_distribution<int64_t>(most_ns / 2, most_ns)(random_);
}

}  // namespace wg::team::client
