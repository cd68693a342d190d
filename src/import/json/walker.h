// Steps through the lists and objects of a document of any size, down to the values that are small.
// Broken JSON is refused.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "import/json/stream.h"

namespace wg::import::json {

class Walker {
 public:
  // Thrown where the document ends early.
  struct CutOff {};

  explicit Walker(Input& input) : input_(input), stream_(input) {}

  // `visit` must take the value. A null has no members or elements.
  void Members(const std::function<void(const std::string& key)>& visit);
  void Elements(const std::function<void()>& visit) { Items('[', ']', visit); }
  // Its raw text, which lasts until the next call.
  std::string_view Value();
  // Takes a value of any size. False for an empty list or object.
  bool Skip();

  bool AtObject() { return stream_.Peek() == '{'; }
  bool AtEnd() { return stream_.Peek() == Stream::kEnd; }
  [[noreturn]] void Refuse();

 private:
  void Items(char open, char close, const std::function<void()>& visit);
  void Check(Outcome outcome);

  Input& input_;
  Stream stream_;
};

}  // namespace wg::import::json
