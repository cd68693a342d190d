#include "export/short_names.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/cpp_names.h"
#include "base/inert.h"
#include "export/display_width.h"

namespace wg::exports {
namespace {

constexpr std::string_view kEllipsis = "…";
constexpr int kRounds = 4;

// A C++ signature without what tells least: the return type and the namespaces.
std::string Unqualified(std::string_view name) {
  if (name.find_first_of("<(") == std::string_view::npos) return std::string(name);
  if (name.starts_with("void ")) name.remove_prefix(5);
  constexpr std::string_view kTypeEnd = ">::type ";
  if (name.starts_with("std::enable_if<") && name.find(kTypeEnd) != std::string_view::npos) {
    name.remove_prefix(name.find(kTypeEnd) + kTypeEnd.size());
  }
  return WithoutNamespaces(name, {"(anonymous namespace)::"});
}

struct Name {
  std::string whole;
  std::string source;         // What the form is made from: `whole`, or that unqualified.
  std::vector<size_t> forks;  // Where `source` parts from names that had the same form.
  std::string form;
};

// A little before `fork`: the start of its word, if that is near.
size_t LeadIn(std::string_view text, size_t fork, size_t room) {
  size_t start = fork;
  while (start > 0 && fork - start < room / 2 && IsWordByte(text[start - 1])) --start;
  while (start > 0 && start < text.size() && (text[start] & 0xc0) == 0x80) --start;
  return start;
}

// The start of the name, then a piece from each of its last two forks.
std::string Form(const Name& name, size_t width) {
  const std::string_view source = name.source;
  if (Head(source, width).size() == source.size()) return name.source;
  const auto forks = std::span(name.forks).last(std::min<size_t>(name.forks.size(), 2));
  const size_t room = width / (forks.size() + 1) - 1;
  std::string tail;
  size_t next = source.size();  // Where the pieces in `tail` begin.
  for (size_t i = forks.size(); i-- > 0;) {
    const size_t start = std::min(next, LeadIn(source, forks[i], room));
    const std::string_view piece = Head(source.substr(start, next - start), room);
    if (start + piece.size() < next) tail.insert(0, kEllipsis);
    tail.insert(0, piece);
    next = start;
  }
  const std::string_view head = Head(source.substr(0, next), width - 1 - DisplayWidth(tail));
  return std::string(head).append(head.size() < next ? kEllipsis : "").append(tail);
}

// Gives names that share a form one more place to show.
void Part(const std::vector<Name*>& alike, size_t width) {
  const auto shared_bytes = [&] {
    std::string_view shared = alike[0]->source;
    for (const Name* name : alike) {
      shared = {shared.begin(), std::ranges::mismatch(shared, name->source).in1};
    }
    return shared.size();
  };
  if (std::ranges::all_of(alike, [&](Name* name) { return name->source == alike[0]->source; })) {
    for (Name* name : alike) *name = {name->whole, name->whole};
  }
  const size_t fork = shared_bytes();
  for (Name* name : alike) {
    name->forks.push_back(fork);
    name->form = Form(*name, width);
  }
}

}  // namespace

std::vector<std::string> ShortNames(std::span<const std::string_view> names, size_t width) {
  std::vector<Name> all;
  for (const std::string_view raw : names) {
    Name& name = all.emplace_back(Name{.whole = InertLine(raw)});
    name.source = DisplayWidth(name.whole) <= width ? name.whole : Unqualified(name.whole);
    name.form = Form(name, width);
  }
  for (int round = 0; round < kRounds; ++round) {
    std::map<std::string, std::vector<Name*>> by_form;
    for (Name& name : all) by_form[name.form].push_back(&name);
    if (by_form.size() == all.size()) break;
    for (const auto& [form, alike] : by_form) {
      if (alike.size() > 1) Part(alike, width);
    }
  }

  // What still looks alike is numbered.
  std::vector<std::string> forms;
  std::set<std::string> taken;
  size_t number = 1;
  for (const Name& name : all) {
    std::string form = name.form;
    while (!taken.insert(form).second) {
      const std::string mark = " #" + std::to_string(++number);
      form = std::string(Head(name.form, width - std::min(width, mark.size()))) + mark;
    }
    forms.push_back(std::move(form));
  }
  return forms;
}

}  // namespace wg::exports
