#include "analysis/advice/suspects.h"

#include <fmt/core.h>

#include <algorithm>

namespace wg::analysis::explain {
namespace {

constexpr int kFewestRounds = 3;

}  // namespace

void Suspects::Add(size_t process, const Landmark& mark, PlaceId place, TimeSpan span) {
  all_.push_back({static_cast<uint32_t>(process), mark, place, span});
}

void Suspects::Add(size_t process, const Landmark& mark) {
  const Call& call = model_.processes[process].calls[mark.call];
  Add(process, mark, call.place, {call.start_ns, call.end_ns});
}

void Suspects::KeepLoops() {
  struct Rounds {
    int count = 0;
    uint32_t kernels_before = kNone;
  };
  KeyMap<2, Rounds> rounds;
  for (const Suspect& suspect : all_) {
    Rounds& place = rounds[{suspect.process, suspect.place}];
    const uint32_t kernels = suspect.mark.kernels_before;
    if (std::exchange(place.kernels_before, kernels) != kernels) ++place.count;
  }
  std::erase_if(all_, [&](const Suspect& suspect) {
    return rounds[{suspect.process, suspect.place}].count < kFewestRounds;
  });
}

int64_t Suspects::total_ns() const {
  int64_t total_ns = 0;
  for (const Suspect& suspect : all_) AddTo(total_ns, suspect.span.length_ns());
  return total_ns;
}

std::vector<std::pair<int64_t, PlaceId>> Suspects::ByPlace() const {
  std::map<PlaceId, int64_t> times;
  for (const Suspect& suspect : all_) AddTo(times[suspect.place], suspect.span.length_ns());
  std::vector<std::pair<int64_t, PlaceId>> places;
  places.reserve(times.size());
  for (const auto& [place, time_ns] : times) places.emplace_back(time_ns, place);
  std::ranges::sort(places, std::greater());
  return places;
}

const Suspects::Suspect& Suspects::Clearest() const {
  const PlaceId place = ByPlace().front().second;
  std::vector<const Suspect*> there;
  for (const Suspect& suspect : all_) {
    if (suspect.place == place) there.push_back(&suspect);
  }
  const auto middle = there.begin() + std::ssize(there) / 2;
  std::ranges::nth_element(there, middle, {}, [](auto* one) { return one->span.length_ns(); });
  return **middle;
}

Advice Suspects::Draft(std::string_view kind, int64_t saving_ns) const {
  const Suspect& clearest = Clearest();
  const Process& process = model_.processes[clearest.process];
  const Task& task =
      process.tasks[std::min<size_t>(clearest.mark.first_task, process.tasks.size() - 1)];
  return {.kind = kind,
          .saving_ns = saving_ns,
          .place = model_.places[clearest.place],
          .count = count(),
          .instance = clearest.span,
          .device = process.streams[task.stream].device,
          .process = process.number,
          .thread = process.threads[CallOf(clearest).thread].id};
}

std::string Suspects::Elsewhere() const {
  constexpr size_t kMostPlaces = 3;
  const auto places = ByPlace();
  std::string list;
  for (size_t i = 1; i < std::min(places.size(), kMostPlaces); ++i) {
    const std::string phrase = model_.places[places[i].second].Phrase();
    if (phrase.empty() || places[i].first < places[0].first / 50) continue;
    list.append(list.empty() ? "" : " and").append(phrase);
  }
  return list.empty() ? "" : fmt::format(" Some of them are{}.", list);
}

}  // namespace wg::analysis::explain
