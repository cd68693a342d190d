// The timeline's index against plain loops over the events that went in.
#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <random>
#include <tuple>

#include "analysis/timeline/details.h"
#include "analysis/timeline/search.h"
#include "analysis/timeline/statistics.h"
#include "analysis/timeline/viewport.h"
#include "support/timelines.h"
#include "support/trace_builder.h"

namespace wg::analysis::timeline {
namespace {

using store::CallRow;
using store::KernelRow;
using store::RangeRow;
using test::EventsOf;
using test::NewPieceFile;
using test::TraceBuilder;
using test::WholeTimeline;
using testing::ElementsAre;

using Random = std::mt19937_64;
using Span = std::pair<int64_t, int64_t>;
using Named = std::tuple<int64_t, int64_t, std::string>;

constexpr int64_t kOriginNs = (int64_t{1} << 60) + 1;  // Far past what a double holds.

int64_t Below(Random& random, int64_t limit) { return static_cast<int64_t>(random() % limit); }
// As often tiny as huge.
int64_t AnySize(Random& random, int bits) {
  return Below(random, int64_t{1} << Below(random, bits));
}

int64_t Covered(std::vector<Span> spans, int64_t from_ns, int64_t to_ns) {
  std::ranges::sort(spans);
  int64_t covered_ns = 0;
  for (const auto& [start_ns, end_ns] : spans) {
    covered_ns += std::max<int64_t>(0, std::min(end_ns, to_ns) - std::max(start_ns, from_ns));
    from_ns = std::max(from_ns, end_ns);
  }
  return covered_ns;
}

bool InView(int64_t start_ns, int64_t end_ns, int64_t from_ns, int64_t to_ns) {
  return start_ns < to_ns && (start_ns >= from_ns || end_ns > from_ns);
}

Viewport AnyViewport(Random& random, int64_t duration_ns) {
  const int64_t length_ns =
      1 + (Below(random, 2) == 0 ? Below(random, 2 * duration_ns + 1) : AnySize(random, 30));
  const int64_t from_ns = Below(random, duration_ns + 1) - length_ns / 2;
  return {from_ns, from_ns + length_ns,
          1 + Below(random, std::min(length_ns, 1 + AnySize(random, 8)))};
}

std::vector<Span> SpansOf(const std::vector<Event>& events) {
  std::vector<Span> spans;
  spans.reserve(events.size());
  for (const Event& event : events) spans.emplace_back(event.start_ns, event.end_ns);
  return spans;
}

void ExpectViewOf(const std::vector<Event>& events, const Lane& lane, const Viewport& viewport) {
  std::vector<Event> shown, long_ones;
  for (const Event& event : events) {
    if (!InView(event.start_ns, event.end_ns, viewport.from_ns, viewport.to_ns)) continue;
    shown.push_back(event);
    if (event.duration_ns() * viewport.buckets >= 2 * (viewport.to_ns - viewport.from_ns)) {
      long_ones.push_back(event);
    }
  }
  const LaneView view = ViewOf(lane, viewport, viewport.buckets);
  const bool all_fit = std::ssize(shown) <= viewport.buckets;
  ASSERT_EQ(SpansOf(view.events), SpansOf(all_fit ? shown : long_ones));
  ASSERT_EQ(std::ssize(view.buckets), all_fit ? 0 : viewport.buckets);
  const auto edge = [&](int64_t i) {
    return viewport.from_ns + i * (viewport.to_ns - viewport.from_ns) / viewport.buckets;
  };
  for (int64_t i = 0; i < std::ssize(view.buckets); ++i) {
    const int64_t from_ns = edge(i), to_ns = edge(i + 1);
    Bucket expected;
    int64_t longest_ns = -1;
    for (const Event& event : shown) {
      if (!InView(event.start_ns, event.end_ns, from_ns, to_ns)) continue;
      expected.busy_ns += std::min(event.end_ns, to_ns) - std::max(event.start_ns, from_ns);
      expected.starts += event.start_ns >= from_ns ? 1 : 0;
      if (event.duration_ns() > longest_ns) expected.longest = event.label;
      longest_ns = std::max(longest_ns, event.duration_ns());
    }
    ASSERT_EQ(view.buckets[i], expected) << "bucket " << i;
  }
}

// Overlapping, nested, tied, empty and open events, stored in or out of order in many chunks.
struct RandomTrace {
  explicit RandomTrace(Random& random) {
    std::vector<std::pair<TrackKey, Named>> events;
    for (int64_t time_ns = 0, left = 1 + Below(random, 900); left > 0; --left) {
      time_ns += AnySize(random, 12);
      const TrackKey key = Below(random, 2) == 0
                               ? TrackKey{TrackKind::kStream, Below(random, 2), 0, Below(random, 2)}
                               : TrackKey{TrackKind::kRanges, kNull, 0, Below(random, 2)};
      const std::string name(1 + Below(random, 3), static_cast<char>('a' + Below(random, 3)));
      events.push_back({key, {time_ns, time_ns + AnySize(random, 14), name}});
      duration_ns = std::max(duration_ns, std::get<1>(events.back().second));
    }
    const int64_t disorder = 1 + AnySize(random, 11);
    for (int64_t i = 0; i < std::ssize(events); ++i) {
      std::swap(events[i], events[std::max<int64_t>(0, i - Below(random, disorder))]);
    }
    builder.Add(store::RunRow{.start_ns = kOriginNs, .end_ns = kOriginNs + duration_ns});
    for (auto& [key, event] : events) {
      Add(random, key, event);
      tracks[key].push_back(event);
      if (Below(random, 40) == 0) builder.EndChunks();
    }
  }

  void Add(Random& random, const TrackKey& key, Named& event) {
    int64_t& end_ns = std::get<1>(event);
    const auto timed = [&](auto row) {
      row.name = std::get<2>(event);
      row.start_ns = kOriginNs + std::get<0>(event);
      row.end_ns = kOriginNs + std::get<1>(event);
      row.process = 0;
      return row;
    };
    if (key.kind == TrackKind::kRanges) {
      RangeRow range = timed(RangeRow{.thread = key.within});
      if (Below(random, 100) == 0) std::tie(range.end_ns, end_ns) = Span{kNull, duration_ns};
      builder.Add(range);
    } else if (Below(random, 4) == 0) {
      builder.Add(timed(store::CopyRow{.device = key.device, .stream = key.within}));
    } else {
      builder.Add(timed(KernelRow{.device = key.device, .stream = key.within}));
    }
  }

  TraceBuilder builder;
  std::map<TrackKey, std::vector<Named>> tracks;
  int64_t duration_ns = 0;
};

void ExpectTrack(Random& random, const Timeline& timeline, const Track& track,
                 const std::vector<Named>& expected) {
  std::vector<Named> found;
  for (const Lane& lane : track.rows) {
    const std::vector<Event> events = EventsOf(lane);
    for (size_t i = 0; i < events.size(); ++i) {
      ASSERT_TRUE(i == 0 || events[i - 1].end_ns <= events[i].start_ns);
      found.emplace_back(events[i].start_ns, events[i].end_ns,
                         timeline.EventName(track, events[i].label));
    }
    for (int i = 0; i < 5; ++i) {
      ExpectViewOf(events, lane, AnyViewport(random, timeline.duration_ns()));
    }
  }
  std::vector<Named> sorted = expected;
  std::ranges::sort(sorted);
  std::ranges::sort(found);
  ASSERT_EQ(found, sorted);
}

void ExpectBusy(Random& random, const Timeline& timeline, const Track& track,
                const std::vector<Named>& events) {
  std::vector<Span> spans;
  spans.reserve(events.size());
  for (const auto& [start_ns, end_ns, name] : events) spans.emplace_back(start_ns, end_ns);
  for (int i = 0; i < 5; ++i) {
    const Viewport at = AnyViewport(random, timeline.duration_ns());
    ASSERT_EQ(BusyWithin(track.collapsed(), at.from_ns, at.to_ns),
              Covered(spans, at.from_ns, at.to_ns));
  }
}

// Each event of a folded track is one of its own, and together they cover what all of them do.
void ExpectFolded(Random& random, const Timeline& timeline, const Track& track,
                  const std::vector<Named>& events) {
  const Viewport at = AnyViewport(random, timeline.duration_ns());
  std::vector<size_t> rows;
  const LaneView exact = FoldedViewOf(track, at, SIZE_MAX, rows);
  for (size_t i = 0; i < exact.events.size(); ++i) {
    const Event& event = exact.events[i];
    ASSERT_THAT(SpansOf(EventsOf(track.rows[rows[i]])),
                testing::Contains(Span{event.start_ns, event.end_ns}));
    ASSERT_TRUE(i == 0 || exact.events[i - 1].end_ns <= event.end_ns);
  }
  ASSERT_EQ(Covered(SpansOf(exact.events), at.from_ns, at.to_ns),
            BusyWithin(track.collapsed(), at.from_ns, at.to_ns));

  const LaneView crowded = FoldedViewOf(track, at, 0, rows);
  for (size_t i = 0; i < crowded.buckets.size(); ++i) {
    const Bucket& bucket = crowded.buckets[i];
    const TimeSpan span{at.edges_ns[i], at.edges_ns[i + 1]};
    int64_t longest_ns = -1, starts = 0;
    for (const auto& [start_ns, end_ns, name] : events) {
      if (!InView(start_ns, end_ns, span.start_ns, span.end_ns)) continue;
      longest_ns = std::max(longest_ns, end_ns - start_ns);
      starts += start_ns >= span.start_ns ? 1 : 0;
    }
    ASSERT_EQ(bucket.starts, starts);
    ASSERT_EQ(bucket.busy_ns, BusyWithin(track.collapsed(), span.start_ns, span.end_ns));
    const auto longest = Longest(timeline, track, std::nullopt, span, nullptr);
    ASSERT_EQ(longest ? longest->event.duration_ns() : -1, longest_ns);
    ASSERT_EQ(longest ? longest->event.label : Bucket::kNoLabel, bucket.longest);
  }
}

// Each event is found again by its middle and its `nth`, and a step leads to the next.
void ExpectSteps(const Track& track) {
  std::optional<Located> here = Nearest(track, 0, -1);
  for (const Event& event : EventsOf(track.rows[0])) {
    ASSERT_TRUE(here);
    ASSERT_EQ(std::tuple(here->event.start_ns, here->event.end_ns, here->event.label),
              std::tuple(event.start_ns, event.end_ns, event.label));
    here = Nearest(track, 0, std::midpoint(event.start_ns, event.end_ns), here->nth);
    ASSERT_TRUE(here);
    here = Stepped(*here, 1);
  }
}

TEST(Timeline, AgreesWithBruteForce) {
  for (uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    RandomTrace made(random);
    const store::Trace trace = made.builder.Build();
    const Timeline timeline =
        WholeTimeline(trace, {NewPieceFile()}, {.batch_rows = 1 + random() % 100});
    std::map<int64_t, std::vector<Named>> by_device;
    std::vector<int64_t> match_starts;
    for (const auto& [key, events] : made.tracks) {
      ASSERT_NE(timeline.Find(key), nullptr);
      ExpectTrack(random, timeline, *timeline.Find(key), events);
      ExpectBusy(random, timeline, *timeline.Find(key), events);
      ExpectFolded(random, timeline, *timeline.Find(key), events);
      ExpectSteps(*timeline.Find(key));
      for (const Named& event : events) {
        if (key.device != kNull) by_device[key.device].push_back(event);
        if (std::get<2>(event).starts_with("bb")) match_starts.push_back(std::get<0>(event));
      }
    }
    for (const auto& [device, events] : by_device) {
      const Track& busy = *timeline.Find({TrackKind::kBusy, device});
      ExpectBusy(random, timeline, busy, events);
      const Track* idle = timeline.Find({TrackKind::kIdle, device});
      const Lane& lane = busy.collapsed();
      ASSERT_EQ(lane.whole.busy_ns + (idle != nullptr ? idle->collapsed().whole.busy_ns : 0),
                lane.whole.end_ns - lane.whole.start_ns);
    }

    const Matches matches(timeline, [](auto name) { return name.starts_with("bb"); }, {});
    std::ranges::sort(match_starts);
    ASSERT_EQ(matches.size(), match_starts.size());
    for (size_t i = 0; i < matches.size(); i += 7) {
      ASSERT_EQ(matches[i].event.start_ns, match_starts[i]);
      ASSERT_FALSE(DetailsOf(timeline, matches[i]).fields.empty());
    }
  }
}

TEST(Timeline, LongLanesAgreeWithBruteForce) {
  Random random(1);
  Lane::Builder builder(NewPieceFile());
  std::vector<Event> events(70'000);
  int64_t time_ns = 0;
  for (Event& event : events) {
    const int bits = Below(random, 5'000) == 0 ? 40 : 16;
    time_ns += AnySize(random, bits);
    event = {time_ns, time_ns + AnySize(random, bits), random() % 100'000};
    time_ns = event.end_ns;
    builder.Add(event);
  }
  const Lane lane = builder.Finish();
  for (int i = 0; i < 40; ++i) ExpectViewOf(events, lane, AnyViewport(random, time_ns));
}

TEST(Timeline, TheFirstOfEquallyLongEventsNamesItsBucket) {
  Random random(3);
  for (const int64_t rarity : {3, 100, 3'000}) {
    Lane::Builder builder(NewPieceFile());
    std::vector<Event> events(40'000);
    for (int64_t i = 0; i < std::ssize(events); ++i) {
      events[i] = {10 * i, 10 * i + (Below(random, rarity) == 0 ? 9 : 5), static_cast<uint64_t>(i)};
      builder.Add(events[i]);
    }
    const Lane lane = builder.Finish();
    for (const int64_t buckets : {1, 2, 3, 7, 20, 150}) {
      ExpectViewOf(events, lane, {Below(random, 50'000), 400'001 - Below(random, 50'000), buckets});
    }
  }
}

TEST(Timeline, SeriesAgreeWithBruteForce) {
  Random random(2);
  SeriesBuilder builder(NewPieceFile());
  std::vector<double> values;  // For each nanosecond.
  for (int i = 0; i < 1'500; ++i) {
    const double value =
        Below(random, 9) == 0 ? store::kNullReal : static_cast<double>(Below(random, 999));
    builder.Add(std::ssize(values), value);
    values.insert(values.end(), 1 + Below(random, 5), value);
  }
  const Series series = builder.Finish(std::ssize(values));
  for (int i = 0; i < 200; ++i) {
    const int64_t from_ns = Below(random, std::ssize(values));
    const int64_t to_ns = from_ns + 1 + Below(random, std::ssize(values) - from_ns);
    std::vector<double> known(values.begin() + from_ns, values.begin() + to_ns);
    std::erase_if(known, [](double value) { return std::isnan(value); });
    const SeriesSummary figures = ViewOf(series, {from_ns, to_ns, 1}, 0).buckets.at(0);
    ASSERT_EQ(std::isnan(figures.mean()), known.empty());
    if (known.empty()) continue;
    ASSERT_EQ(figures.min, std::ranges::min(known));
    ASSERT_EQ(figures.max, std::ranges::max(known));
    ASSERT_DOUBLE_EQ(figures.mean(), std::accumulate(known.begin(), known.end(), 0.0) /
                                         static_cast<double>(known.size()));
  }
}

TEST(Timeline, OverlappingKernelsAreBothDrawnAndCountOnce) {
  const store::Trace trace = TraceBuilder().Kernel("a", 0, 10).Kernel("b", 8, 20).Build();
  const Timeline timeline = WholeTimeline(trace);
  const Track* stream = timeline.Find("stream.0.0.7");
  ASSERT_EQ(stream->rows.size(), 2);
  EXPECT_EQ(stream->collapsed().whole.busy_ns, 20);

  const Report span = SpanStatistics(timeline, std::span(&stream, 1), 5, 18);
  const Row longest = span.sections[0].table.row(0);
  EXPECT_EQ(*longest[0].As<std::string_view>(), "b");
  EXPECT_EQ(*longest[3].As<int64_t>(), 12);  // The total is whole,
  EXPECT_EQ(*longest[4].As<int64_t>(), 12);  // like the mean.
  EXPECT_EQ(*longest[7].As<int64_t>(), 10);  // Within the span.
  EXPECT_EQ(*span.sections[1].table.row(0)[3].As<int64_t>(), 13);
}

TEST(Timeline, TimeOutsideCaptureIsNeitherBusyNorIdle) {
  TraceBuilder builder;
  builder.Add(store::RunRow{.start_ns = 0, .end_ns = 1'000});
  for (const int64_t at_ns : {0, 900}) {
    builder.Add(store::WindowRow{.start_ns = at_ns, .end_ns = at_ns + 100});
    builder.Kernel("k", at_ns, at_ns + 40).Kernel("k", at_ns + 60, at_ns + 100);
  }
  const store::Trace trace = builder.Build();
  const Timeline timeline = WholeTimeline(trace);
  EXPECT_THAT(SpansOf(EventsOf(timeline.Find("idle.0._._")->rows.at(0))),
              ElementsAre(Span{40, 60}, Span{940, 960}));
  const Track* stream = timeline.Find("stream.0.0.7");
  const Report span = SpanStatistics(timeline, std::span(&stream, 1), 0, 1'000);
  EXPECT_DOUBLE_EQ(*span.sections[1].table.row(0)[4].As<double>(), 0.8);
}

TEST(Timeline, SaysWhatItHadNoRowFor) {
  TraceBuilder builder;
  for (int i = 0; i < 300; ++i) builder.Kernel("k", i, 1000);
  const store::Trace trace = builder.Build();
  const Timeline timeline = WholeTimeline(trace);
  EXPECT_THAT(timeline.notes, ElementsAre(testing::HasSubstr("44 events")));
}

TEST(Timeline, TiesWorkToItsCallAndProjectsRanges) {
  TraceBuilder builder;
  builder.Add(RangeRow{.name = "inner", .start_ns = 5, .end_ns = 25, .process = 0, .thread = 1});
  builder.Add(RangeRow{.name = "outer", .start_ns = 0, .end_ns = 50, .process = 0, .thread = 1});
  for (const int64_t i : {1, 2, 3}) {
    builder.Add(CallRow{.name = "launch",
                        .start_ns = 10 * i,
                        .end_ns = 10 * i + 2,
                        .process = 0,
                        .thread = 1,
                        .correlation = i});
    builder.Add(KernelRow{.name = "k",
                          .call_start_ns = 10 * i,
                          .start_ns = 100 * i,
                          .end_ns = 100 * i + 50,
                          .device = 0,
                          .stream = 7,
                          .process = 0,
                          .thread = 1,
                          .correlation = i});
  }
  const store::Trace trace = builder.Build();
  const Timeline timeline = WholeTimeline(trace);
  const Track& projected = *timeline.Find("gpu_ranges.0.0.7");
  EXPECT_THAT(SpansOf(EventsOf(projected.rows.at(0))), ElementsAre(Span{100, 350}));
  EXPECT_THAT(SpansOf(EventsOf(projected.rows.at(1))), ElementsAre(Span{100, 250}));
  EXPECT_EQ(DetailsOf(timeline, *Nearest(projected, 1, 0)).related.at(0).event.start_ns, 5);

  const Details kernel = DetailsOf(timeline, *Locate(timeline, {.start_ns = 200}));
  EXPECT_EQ(kernel.ranges.size(), 2);
  EXPECT_EQ(kernel.related.at(0).event.start_ns, 20);
  const Details call = DetailsOf(timeline, kernel.related[0]);
  EXPECT_EQ(call.related_total, 1);
  EXPECT_EQ(call.related.at(0).event.start_ns, 200);
}

TEST(Timeline, ProjectsARangeOntoWorkThatAnotherThreadLaunchedForIt) {
  TraceBuilder builder;
  builder.Add(RangeRow{.name = "backward", .start_ns = 0, .end_ns = 50, .process = 0, .thread = 1});
  builder.Add(store::OriginRow{.process = 0, .origin = 1, .thread = 1});
  builder.Add(KernelRow{"for it", 10, 100, 150, 0, 7, 0, 2, "launch", 1, kNull, kNull, 1});
  builder.Add(KernelRow{"not for it", 20, 200, 250, 0, 7, 0, 2});
  const store::Trace trace = builder.Build();
  const Timeline timeline = WholeTimeline(trace);
  ASSERT_NE(timeline.Find("gpu_ranges.0.0.7"), nullptr);
  EXPECT_THAT(SpansOf(EventsOf(timeline.Find("gpu_ranges.0.0.7")->rows.at(0))),
              ElementsAre(Span{100, 150}));
}

TEST(Timeline, GapsAreNamedByTheirCauses) {
  TraceBuilder builder;
  for (int64_t i = 0; i < 200; ++i) {
    const int64_t at_ns = i * 1'000'000;
    const auto call = [&](const char* name, int64_t start_ns, int64_t end_ns, int64_t number) {
      builder.Add(
          CallRow{name, at_ns + start_ns, at_ns + end_ns, "runtime", 0, 1, 2 * i + number, 0});
    };
    call("cudaLaunchKernel", 0, 4'000, 0);
    builder.Add(KernelRow{"k", at_ns, at_ns + 6'000, at_ns + 50'000, 0, 7, 0, 1, "cudaLaunchKernel",
                          2 * i});
    if (i % 3 == 0) call("cudaMalloc", 60'000, 900'000, 1);
    if (i % 7 == 0) builder.EndChunks();
  }
  const store::Trace trace = builder.Build();
  const Timeline timeline = WholeTimeline(trace);
  const Track& idle = *timeline.Find("idle.0._._");
  EXPECT_EQ(idle.collapsed().whole.busy_ns, 199 * (1'000'000 - 44'000));
  std::vector<Named> found;
  for (const Event& gap : EventsOf(idle.rows.at(0))) {
    found.emplace_back(gap.start_ns, gap.end_ns, timeline.EventName(idle, gap.label));
  }
  EXPECT_THAT(found, testing::Contains(Named{60'000, 900'000, "allocation"}));
}

TEST(Timeline, ALaneCanBeCutAnywhereAndBuiltOn) {
  Random random(4);
  const auto pieces = NewPieceFile();
  Lane lane;
  std::vector<Event> events;
  for (int round = 0; round < 30; ++round) {
    // Often at the edge of a block, a node or a page.
    size_t kept = Below(random, std::ssize(events) + 1);
    kept -= kept % (size_t{1} << 2 * Below(random, 8));
    events.resize(kept);
    Lane::Builder builder(pieces, lane, kept);
    for (int64_t left = round % 3 == 0 ? 0 : AnySize(random, 17); left > 0; --left) {
      const int64_t start_ns = (events.empty() ? 0 : events.back().end_ns) + Below(random, 9);
      builder.Add(events.emplace_back(start_ns, start_ns + Below(random, 99), random() % 9));
    }
    lane = builder.Finish();
    ASSERT_EQ(SpansOf(EventsOf(lane)), SpansOf(events));
    ExpectViewOf(events, lane, {0, lane.whole.end_ns + 9, 7});
  }
}

TEST(Timeline, LanesThatAreBuiltSideBySideKeepTheirEvents) {
  // Each ends at or beside the end of a page, of a run of pages, or of a page of pages.
  const std::array<size_t, 7> sizes{4'096, 65'535, 65'536, 65'537, 262'143, 262'144, 262'145};
  const auto pieces = NewPieceFile();
  std::vector<Lane::Builder> builders(sizes.size(), Lane::Builder(pieces));
  std::vector<std::vector<Event>> events(sizes.size());
  for (size_t i = 0; i < sizes.back(); ++i) {
    for (size_t lane = 0; lane < sizes.size(); ++lane) {
      const auto start_ns = static_cast<int64_t>(10 * i + lane);
      if (i < sizes[lane]) builders[lane].Add(events[lane].emplace_back(start_ns, start_ns + 3, i));
    }
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Lane lane = builders[i].Finish();
    ASSERT_EQ(SpansOf(EventsOf(lane)), SpansOf(events[i]));
    ExpectViewOf(events[i], lane, {0, lane.whole.end_ns + 9, 7});
  }
}

TEST(Timeline, BlurringMovesEventsByUnderHalfABucketAndKeepsTheirSums) {
  Random random(5);
  Lane::Builder builder(NewPieceFile());
  for (int64_t time_ns = 0, i = 0; i < 600'000; ++i) {
    time_ns += i % 200'000 == 0 ? 1'000'000 : Below(random, 5);
    const int64_t end_ns = time_ns + (i == 123'456 ? 500'000 : Below(random, 5));
    builder.Add({std::exchange(time_ns, end_ns), end_ns, random() % 9});
  }
  const Lane lane = builder.Finish();
  Viewport viewport(-5, lane.whole.end_ns - 777, 2'000);
  const LaneView blurred = ViewOf(lane, viewport, 0);
  viewport.most_exact_events = SIZE_MAX;
  const LaneView exact = ViewOf(lane, viewport, 0);
  EXPECT_TRUE(blurred.blurred);
  EXPECT_FALSE(exact.blurred);
  ASSERT_EQ(exact.events.size(), 1);
  EXPECT_EQ(SpansOf(blurred.events), SpansOf(exact.events));

  Lane::Reader reader(lane);
  Bucket sum, exact_sum;
  for (int64_t i = 0; i < viewport.buckets; ++i) {
    const int64_t edge_ns = viewport.edges_ns[i + 1];
    ASSERT_LE(blurred.buckets[i].busy_ns, edge_ns - viewport.edges_ns[i]);
    sum = {sum.busy_ns + blurred.buckets[i].busy_ns, sum.starts + blurred.buckets[i].starts};
    exact_sum = {exact_sum.busy_ns + exact.buckets[i].busy_ns,
                 exact_sum.starts + exact.buckets[i].starts};
    ASSERT_GE(sum.starts, reader.CountBefore(edge_ns - viewport.blur_ns));
    ASSERT_LE(sum.starts, reader.CountBefore(edge_ns + viewport.blur_ns));
  }
  EXPECT_EQ(sum, exact_sum);
}

TEST(Timeline, MemoryRisesAndFalls) {
  TraceBuilder builder;
  const auto add = [&](const char* operation, int64_t time_ns, int64_t bytes, int64_t address) {
    builder.Add(store::AllocationRow{operation, time_ns, bytes, address, "device", 0, 0});
  };
  add("allocate", 0, 100, 1);
  add("free", 20, kNull, 1);
  add("allocate", 10, 50, 2);
  const store::Trace trace = builder.Build();
  const Timeline timeline = WholeTimeline(trace);
  std::vector<double> bytes;
  for (const auto& point : EventsOf(timeline.tracks().at(0)->series)) {
    bytes.push_back(ValueOf(point));
  }
  EXPECT_THAT(bytes, ElementsAre(100, 150, 50));
}

}  // namespace
}  // namespace wg::analysis::timeline
