#include "import/notes.h"

#include <fmt/core.h>

namespace wg::import {
namespace {

constexpr int64_t kListedPlaces = 5;
constexpr size_t kMaxKindsLeftOut = 200;
constexpr size_t kMaxKindBytes = 200;

constexpr Problem kUnreadWork{
    "warning", "unread_work",
    "The source seems to hold device work in a form that Warpglass cannot read, so the trace says "
    "nothing about the device."};

}  // namespace

void Notes::Count(const Problem& problem, const std::function<std::string()>& place) {
  Tally& tally = problems_[problem];
  if (++tally.count > kListedPlaces || !place) return;
  tally.places += (tally.places.empty() ? " At " : "; ") + place();
}

void Notes::LeftOut(std::string_view what, int64_t count) {
  if (count == 0) return;
  what = what.substr(0, kMaxKindBytes);
  auto found = left_out_.find(what);
  if (found == left_out_.end()) {
    found = left_out_.emplace(left_out_.size() < kMaxKindsLeftOut ? what : "others", 0).first;
  }
  found->second += count;
}

void Notes::Unread(std::string_view what) {
  if (std::ssize(unread_) < kListedPlaces) unread_.emplace(what.substr(0, kMaxKindBytes));
}

void Notes::CountUnread() {
  Tally& tally = problems_[kUnreadWork];
  tally.count = 1;
  for (const std::string& what : unread_)
    tally.places += (tally.places.empty() ? " It has " : "; ") + what;
}

void Notes::Write(store::RowSink& sink) const {
  for (const auto& [problem, tally] : problems_) {
    std::string message = std::string(problem.message) + tally.places;
    if (!tally.places.empty()) message += tally.count > kListedPlaces ? "; and more." : ".";
    sink.Add(store::DiagnosticRow{.severity = problem.severity,
                                  .code = problem.code,
                                  .count = tally.count,
                                  .message = message});
  }
  for (const auto& [what, count] : left_out_) {
    const std::string message = fmt::format("Not imported: {}.", what);
    sink.Add(store::DiagnosticRow{
        .severity = "info", .code = "left_out", .count = count, .message = message});
  }
}

}  // namespace wg::import
