#include "net/message.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/inert.h"
#include "base/json.h"
#include "base/text.h"

namespace wg::net {
namespace {

const std::string* Lookup(const Pairs& pairs, std::string_view name) {
  const auto found = std::ranges::find(pairs, name, &Pairs::value_type::first);
  return found == pairs.end() ? nullptr : &found->second;
}

}  // namespace

Request Request::For(std::string method, std::string_view target) {
  if (!target.starts_with('/')) throw HttpError(400, "the request's target must be a path.");
  Request request{.method = std::move(method), .path = std::string(TakeUntil(target, '?'))};
  std::string spaced(target);
  std::ranges::replace(spaced, '+', ' ');
  for (std::string_view rest = spaced; !rest.empty();) {
    std::string_view pair = TakeUntil(rest, '&');
    const std::string_view name = TakeUntil(pair, '=');
    request.query.emplace_back(PercentDecoded(name), PercentDecoded(pair));
  }
  return request;
}

std::string_view Request::Header(std::string_view name) const {
  const std::string* value = Lookup(headers, name);
  return value != nullptr ? std::string_view(*value) : std::string_view();
}

std::string_view Request::Cookie(std::string_view name) const {
  for (std::string_view rest = Header("cookie"); !rest.empty();) {
    std::string_view pair = TakeUntil(rest, ';');
    while (pair.starts_with(' ')) pair.remove_prefix(1);
    if (TakeUntil(pair, '=') == name) return pair;
  }
  return {};
}

const std::string& Request::Part(std::string_view name) const {
  const std::string* value = Lookup(parts, name);
  if (value == nullptr) throw HttpError(500, "the route {} has no part '{}'.", pattern, name);
  return *value;
}

std::optional<std::string> Request::Query(std::string_view name) const {
  const std::string* value = Lookup(query, name);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::vector<std::string> Request::QueryAll(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [given, value] : query) {
    if (given == name) values.push_back(value);
  }
  return values;
}

int64_t WholeNumber(std::string_view name, std::string_view text, int64_t least, int64_t most) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) {
    throw HttpError(400, "{} must be a whole number, and is '{}'.", name, text);
  }
  if (number < least) throw HttpError(400, "{} must be at least {}.", name, least);
  if (number > most) throw HttpError(400, "{} must be at most {}.", name, most);
  return number;
}

int64_t Request::Integer(std::string_view name, int64_t fallback, int64_t least,
                         int64_t most) const {
  const std::string* text = Lookup(query, name);
  return text == nullptr || text->empty() ? fallback : WholeNumber(name, *text, least, most);
}

void Request::CheckBodySize() const {
  if (std::max(content_length.value_or(0), body_bytes_read) > max_body_bytes) {
    throw HttpError(413, "the request's body is over the limit of {} bytes.", max_body_bytes);
  }
}

size_t Request::Read(std::span<char> into) {
  CheckBodySize();
  const size_t size = body ? body(into) : 0;
  body_bytes_read += size;
  CheckBodySize();
  return size;
}

std::string Request::ReadAll() {
  CheckBodySize();
  std::string all;
  all.reserve(content_length.value_or(0));
  std::array<char, 16 << 10> piece;
  while (const size_t size = Read(piece)) all.append(piece.data(), size);
  return all;
}

Response Response::Of(std::string type, std::string body, int status) {
  return {status, {{"Content-Type", std::move(type)}}, std::move(body)};
}

Response Response::Json(std::string body, int status) {
  return Of("application/json", std::move(body), status);
}

Response Response::Failure(int status, std::string_view message) {
  return Json(JsonWriter().BeginObject().Member("error", message).End().Take(), status);
}

Response Response::Download(std::string type, std::string_view file_name,
                            std::function<void(const Sink&)> stream) {
  Response response = Of(std::move(type), "");
  response.headers.emplace_back("Content-Disposition", "attachment; filename*=UTF-8''" +
                                                           PercentEncoded(InertLine(file_name)));
  response.stream = std::move(stream);
  return response;
}

Response Answer(const Handler& handler, Request& request) {
  try {
    return handler(request);
  } catch (const HttpError& error) {
    Response response = Response::Failure(error.status(), error.what());
    response.headers.insert(response.headers.end(), error.headers.begin(), error.headers.end());
    return response;
  } catch (const UsageError& error) {
    return Response::Failure(400, error.what());
  } catch (const Error& error) {
    return Response::Failure(422, error.what());
  } catch (const std::exception& error) {
    return Response::Failure(500, error.what());
  }
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        throw HttpError(400, "in a URL, two hexadecimal digits must follow each %.");
      }
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

std::string PercentEncoded(std::string_view text, std::string_view also_kept) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<uint8_t>(letter);
    if (std::isalnum(byte) != 0 || letter == '-' || letter == '.' || letter == '_' ||
        also_kept.find(letter) != also_kept.npos) {
      encoded += letter;
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

void RefuseCrossSite(const Request& request) {
  // The scheme is not compared, since a proxy may have taken TLS off.
  const std::string host(request.Header("host"));
  const std::string_view origin = request.Header("origin");
  const std::string_view site = request.Header("sec-fetch-site");
  const bool follows_link = request.method == "GET" &&
                            request.Header("sec-fetch-mode") == "navigate" &&
                            request.Header("sec-fetch-dest") == "document";
  if ((!origin.empty() && origin != "http://" + host && origin != "https://" + host) ||
      (!site.empty() && site != "same-origin" && site != "none" && !follows_link)) {
    throw HttpError(403, "requests from other sites are refused.");
  }
}

}  // namespace wg::net
