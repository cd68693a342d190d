#include "import/json/walker.h"

namespace wg::import::json {

void Walker::Members(const std::function<void(const std::string& key)>& visit) {
  Items('{', '}', [&] {
    std::string key;
    Check(stream_.Parse([&](Scanner& scanner) { key = scanner.Key(); }));
    visit(key);
  });
}

std::string_view Walker::Value() {
  std::string_view value;
  Check(stream_.Parse([&](Scanner& scanner) { value = scanner.Value(); }));
  if (value.empty()) Refuse();
  return value;
}

bool Walker::Skip() {
  const auto at_container = [&] { return stream_.Peek() == '[' || AtObject(); };
  if (!at_container()) return !Value().empty();
  bool any = false;
  const auto skip_inner = [&] {
    any = true;
    if (at_container()) return stream_.SkipLongValue();
    Value();
  };
  AtObject() ? Members([&](const std::string&) { skip_inner(); }) : Elements(skip_inner);
  return any;
}

void Walker::Refuse() {
  throw Error("{} is damaged: its JSON is broken, or not as its tool writes it, at {}.",
              input_.name(), stream_.Place());
}

void Walker::Items(char open, char close, const std::function<void()>& visit) {
  if (AtEnd()) throw CutOff();
  if (stream_.Peek() != open) {
    if (stream_.Peek() != 'n' || Value() != "null") Refuse();
    return;
  }
  stream_.Skip(1);
  for (int next = stream_.Peek(); next != close; next = stream_.Peek()) {
    if (next == Stream::kEnd) throw CutOff();
    next == ',' ? stream_.Skip(1) : visit();
  }
  stream_.Skip(1);
}

void Walker::Check(Outcome outcome) {
  if (outcome == Outcome::kCutOff) throw CutOff();
  if (outcome == Outcome::kTooLong) {
    throw Error("{} is refused: the value at {} is longer than {} MiB.", input_.name(),
                stream_.Place(), kMaxValueBytes >> 20);
  }
  if (outcome == Outcome::kBroken) Refuse();
}

}  // namespace wg::import::json
