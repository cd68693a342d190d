#include "api/standalone_views.h"

#include <map>

#include "analysis/table/units.h"
#include "analysis/views/views.h"
#include "api/routes.h"
#include "api/table_json.h"
#include "os/memory.h"
#include "store/scan.h"

namespace wg::api {
namespace {

constexpr int64_t kMostLaunches = 50'000;
// A list that cannot be whole is only a sample, and is not worth a large file.
constexpr int64_t kMostOfACutKernel = 10'000;
constexpr int64_t kUnshownRows = 2'000;

// No exported page shows these views, which may have a row for nearly every launch.
bool IsUnshown(std::string_view view) { return view == "gaps" || view == "collective-calls"; }

using CountsByName = std::map<std::string_view, int64_t>;

// A kernel's name may take kilobytes, and be in thousands of rows. So a long text is written once,
// and a cell holds its number in brackets.
class SharedTexts {
 public:
  void WriteCell(JsonWriter& json, std::string_view text) {
    constexpr size_t kLongestInPlace = 8;
    if (text.size() <= kLongestInPlace) return void(json.Value(text));
    auto found = numbers_.find(text);
    if (found == numbers_.end()) {
      found = numbers_.emplace(text, in_order_.size()).first;
      in_order_.push_back(found->first);
    }
    json.BeginArray().Value(found->second).End();
  }

  const std::vector<std::string_view>& in_order() const { return in_order_; }

 private:
  std::map<std::string, size_t, std::less<>> numbers_;
  std::vector<std::string_view> in_order_;
};

CountsByName CountLaunches(const store::Trace& trace) {
  std::vector<int64_t> by_id(trace.text_count());
  store::Scan<store::KernelRow>(trace, store::Columns(&store::KernelRow::name),
                                [&](const store::KernelRow& row) { ++by_id[row.name.id]; });
  CountsByName counts;
  for (uint32_t id = 0; id < by_id.size(); ++id) {
    if (by_id[id] > 0) counts[trace.text(id).view] += by_id[id];
  }
  return counts;
}

// The most launches that a kernel may keep, such that all together keep about kMostLaunches.
int64_t LaunchesPerKernel(const CountsByName& counts) {
  std::vector<int64_t> sizes;
  sizes.reserve(counts.size());
  for (const auto& [name, count] : counts) sizes.push_back(count);
  std::ranges::sort(sizes);
  int64_t left = kMostLaunches;
  for (size_t i = 0; i < sizes.size(); left -= sizes[i++]) {
    const int64_t share = left / static_cast<int64_t>(sizes.size() - i);
    if (sizes[i] > share) return std::clamp<int64_t>(share, 1, kMostOfACutKernel);
  }
  return kMostLaunches;
}

// The page lists launches by kernel, so each kernel keeps its first ones, however late it ran.
session::Answer FirstLaunches(const session::Snapshot& snapshot, const CountsByName& counts) {
  const analysis::Table all = analysis::FindView("launches").Of(model::Selection(snapshot.trace()));
  const int64_t per_kernel = LaunchesPerKernel(counts);
  CountsByName wanted = counts;
  int64_t total = 0, left = 0;
  for (auto& [name, count] : wanted) {
    total += count;
    left += count = std::min(count, per_kernel);
  }
  analysis::Table kept(all.columns());
  kept.origin_ns = all.origin_ns;
  kept.notes = all.notes;
  all.ForEachRow([&](analysis::Row row) {
    const auto* name = row[0].As<std::string_view>();
    const auto found = wanted.find(name != nullptr ? *name : "");
    if (found == wanted.end() || found->second-- <= 0) return true;
    kept.Add(row);
    return --left > 0;
  });
  return {std::move(kept), total};
}

}  // namespace

std::vector<std::string> WriteStandaloneViews(JsonWriter& data, const session::Snapshot& snapshot) {
  SharedTexts texts;
  CountsByName launches;
  std::vector<std::string> notes;
  const auto write_view = [&](std::string_view view) {
    if (view == "launches") launches = CountLaunches(snapshot.trace());
    const session::Answer answer =
        view == "launches" ? FirstLaunches(snapshot, launches)
                           : snapshot.Query({.subject = session::Subject::kView,
                                             .view = std::string(view),
                                             .limit = IsUnshown(view) ? kUnshownRows : kMaxRows,
                                             .count_rows = true});
    const int64_t kept = std::ssize(std::get<analysis::Table>(answer.content));
    if (kept != answer.total_rows && !IsUnshown(view)) {
      notes.push_back(fmt::format(
          "the page holds only {} rows of the view `{}`. `warpglass view` shows them all.",
          analysis::FormatCount(kept), view));
    }
    JsonWriter json;
    WritePage(json, answer, 0, std::bind_front(&SharedTexts::WriteCell, &texts));
    return net::Response::Json(json.Take());
  };
  for (const analysis::View& view : analysis::Views()) {
    os::ReturnFreedMemory();  // Or what one answer freed would add to the peak of the next.
    const std::string path = fmt::format("api/traces/1/views/{}", view.name);
    net::Request request = net::Request::For("GET", "/" + path);
    // A view that fails is stored as the refusal that the server would send.
    data.Key(path).Raw(
        net::Answer([&](net::Request&) { return write_view(view.name); }, request).body);
  }
  data.Key("export").BeginObject().Key("launches").BeginArray();
  for (const auto& [name, count] : launches) {
    texts.WriteCell(data.BeginArray(), name);
    data.Value(count).End();
  }
  data.End().Array("texts", texts.in_order()).End();
  return notes;
}

}  // namespace wg::api
