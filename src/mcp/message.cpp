#include "mcp/message.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace wg::mcp {
namespace {

using nlohmann::json;

// A line's outermost object, with the objects and arrays in it emptied. A client waits for the id
// of a request that is refused unparsed, and Python's client writes that id after the parameters.
class Outline {
 public:
  void Take(char byte) {
    constexpr size_t kMostBytes = 4096;
    if (!in_string_ && (byte == '}' || byte == ']')) --depth_;
    if (depth_ <= 1 && text_.size() < kMostBytes) text_ += byte;
    if (!in_string_ && (byte == '{' || byte == '[')) deepest_ = std::max(deepest_, ++depth_);
    if (std::exchange(escaped_, false)) return;
    escaped_ = in_string_ && byte == '\\';
    if (byte == '"') in_string_ = !in_string_;
  }

  const std::string& text() const { return text_; }
  int64_t deepest() const { return deepest_; }

 private:
  std::string text_;
  int64_t depth_ = 0;
  int64_t deepest_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

json ParseJson(const std::string& text) {
  // The parser would take a NUL for the end.
  if (text.find('\0') != std::string::npos) return json::value_t::discarded;
  return json::parse(text, nullptr, /*allow_exceptions=*/false);
}

Message Refused(const json& request, ErrorCode code, std::string why) {
  return {.id = IdOf(MemberOf(request, "id")).value_or("null"),
          .error = ProtocolError{code, std::move(why)}};
}

Message MessageOf(const json& value) {
  using enum ErrorCode;
  if (MemberOf(value, "jsonrpc") != "2.0") {
    return Refused(value, kInvalidRequest, R"(a message is an object with "jsonrpc": "2.0".)");
  }
  const json& method = MemberOf(value, "method");
  // Answering a response could start an endless exchange of errors.
  if (method.is_null() && (value.contains("result") || value.contains("error"))) return {};
  if (!method.is_string()) return Refused(value, kInvalidRequest, "the method must be a string.");

  Message message{.method = method.get<std::string>()};
  const json& params = MemberOf(value, "params");
  if (params.is_object()) message.params = params;
  if (!value.contains("id")) return message;
  const auto id = IdOf(value["id"]);
  if (!id) {
    return Refused(value, kInvalidRequest,
                   fmt::format("an id is an integer, or a string of up to {} bytes.", kMaxIdBytes));
  }
  if (!params.is_object() && !params.is_null()) {
    return Refused(value, kInvalidParams, "params must be an object.");
  }
  message.id = *id;
  return message;
}

Line ParseLine(const std::string& text, const Outline& outline) {
  const auto refuse = [&](ErrorCode code, std::string why) {
    return Line{{Refused(ParseJson(outline.text()), code, std::move(why))}};
  };
  if (text.size() > kMaxLineBytes) {
    return refuse(ErrorCode::kInvalidRequest,
                  fmt::format("the message is over {} KiB.", kMaxLineBytes >> 10));
  }
  if (outline.deepest() > kMaxNesting) {
    return refuse(ErrorCode::kInvalidRequest,
                  fmt::format("the message is nested more than {} deep.", kMaxNesting));
  }
  if (text.find_first_not_of(" \t\r") == std::string::npos) return {};
  const json value = ParseJson(text);
  if (value.is_discarded()) return refuse(ErrorCode::kNotJson, "the line is not JSON in UTF-8.");
  if (!value.is_array()) return {{MessageOf(value)}};
  if (value.empty() || value.size() > kMaxBatchMessages) {
    return refuse(ErrorCode::kInvalidRequest,
                  fmt::format("a batch holds 1 to {} messages.", kMaxBatchMessages));
  }
  Line batch{.is_batch = true};
  for (const json& item : value) batch.messages.push_back(MessageOf(item));
  return batch;
}

}  // namespace

std::optional<Line> ReadLine(std::FILE* input) {
  std::string text;
  Outline outline;
  int byte = 0;
  while ((byte = getc_unlocked(input)) != EOF && byte != '\n') {
    outline.Take(static_cast<char>(byte));
    if (text.size() <= kMaxLineBytes) text += static_cast<char>(byte);
  }
  if (byte == EOF && text.empty()) return std::nullopt;
  return ParseLine(text, outline);
}

std::optional<std::string> IdOf(const json& value) {
  const auto* text = value.get_ptr<const std::string*>();
  if (text != nullptr ? text->size() > kMaxIdBytes : !value.is_number_integer()) {
    return std::nullopt;
  }
  return value.dump(-1, ' ', /*ensure_ascii=*/true);
}

const json& MemberOf(const json& object, std::string_view name) {
  static const json kAbsent;
  const auto found = object.find(name);
  return found == object.end() ? kAbsent : *found;
}

}  // namespace wg::mcp
