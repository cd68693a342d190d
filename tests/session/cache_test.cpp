// What is kept of a trace between two runs.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "analysis/timeline/viewport.h"
#include "export/render.h"
#include "session/recorded_job.h"
#include "session/trace_cache.h"
#include "support/paths.h"
#include "support/timelines.h"

namespace wg::test {
namespace {

namespace fs = std::filesystem;
using analysis::timeline::Stage;
using session::CacheFolder;
using session::Snapshot;
using testing::HasSubstr;

class Cache : public testing::Test {
 protected:
  // Just large enough to be cached, through a name that does not compress.
  void Record(const std::string& path, uint64_t seed) {
    RecordedJob job(path, seed);
    job.RunSteps(30);
    job.Pad(kPaddingBytes);
    job.RunSteps(30);
    job.Finish();
  }

  std::string TimelineInNewSession() {
    session::Session session(path_, cache_);
    return Listing(session.Indexed(Stage::kIdle)->timeline);
  }
  std::string TrueTimeline() { return Listing(WholeTimeline(store::Trace::Open(path_))); }

  fs::path Kept(const char* name) { return fs::directory_iterator(root_)->path() / name; }

  static void Damage(const fs::path& path, uint64_t offset) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const int byte = file.seekg(static_cast<std::streamoff>(offset)).get();
    file.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(~byte));
  }

  static constexpr size_t kPaddingBytes = 1'100'000;
  TempDir folder_;
  std::string path_ = folder_ / "run.wg", root_ = folder_ / "cache";
  CacheFolder cache_{root_, 1 << 30};
};

TEST_F(Cache, ATraceThatIsOpenedAgainIsNeitherCheckedNorIndexedAgain) {
  Record(path_, 1);
  EXPECT_EQ(TimelineInNewSession(), TrueTimeline());
  const auto written = os::FileStamp::Of(Kept("events"));
  EXPECT_EQ(TimelineInNewSession(), TrueTimeline());
  EXPECT_EQ(os::FileStamp::Of(Kept("events")), written);
  const auto again = Snapshot::OfFile(path_, cache_);
  EXPECT_TRUE(again->trace().chunks(store::TableId::kernels)[0].unchecked_checksum);
  EXPECT_EQ(fs::status(Kept("")).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, AReplacedTraceIsNoticed) {
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    Record(path_, seed);  // Now larger than the last, and now smaller.
    fs::last_write_time(path_, fs::file_time_type{});
    EXPECT_EQ(TimelineInNewSession(), TrueTimeline());
  }
}

TEST_F(Cache, ATraceThatGrewBetweenRunsKeepsItsIndex) {
  RecordedJob job(path_, 1);
  job.Pad(kPaddingBytes);
  job.RunSteps(30);
  TimelineInNewSession();
  const std::string earlier = ReadFile(Kept("events"));
  job.RunSteps(5);
  EXPECT_THAT(TimelineInNewSession(), HasSubstr(" step\n"));
  EXPECT_TRUE(ReadFile(Kept("events")).starts_with(earlier));
  session::Session session(path_, cache_);
  EXPECT_EQ(session.Indexed(Stage::kIdle)->timeline.Find("calls._.0.1")->events(), 35 * 20);
}

TEST_F(Cache, DamageToAnyOfItsFilesChangesNoAnswer) {
  Record(path_, 1);
  TimelineInNewSession();
  for (const char* name : {"chunks", "tracks", "events"}) {
    for (const bool cut : {false, true}) {
      const uint64_t middle = fs::file_size(Kept(name)) / 2;
      cut ? fs::resize_file(Kept(name), middle) : Damage(Kept(name), middle);
      session::Session session(path_, cache_);
      const auto listing = [&] { return Listing(session.Indexed(Stage::kIdle)->timeline); };
      if (name == std::string("events") && !cut) {
        EXPECT_THROW(listing(), analysis::timeline::BrokenIndex);
      }
      EXPECT_EQ(listing(), TrueTimeline()) << name;
    }
  }
}

TEST_F(Cache, DamageToAKnownChunkIsFoundWhenItIsRead) {
  Record(path_, 1);
  const store::Trace sound = store::Trace::Open(path_);
  Damage(path_, sound.chunks(store::TableId::kernels)[0].offset + sizeof(store::ChunkHeader) + 9);
  const auto snapshot =
      Snapshot::Of(store::Trace::Open(os::File::OpenForReading(path_), sound.headers()));
  EXPECT_THAT([&] { snapshot->Query({session::Subject::kView, "kernels"}); },
              testing::ThrowsMessage<Error>(HasSubstr("fails its checksum")));
}

TEST_F(Cache, TwoSessionsShareATrace) {
  RecordedJob job(path_, 1);
  job.Pad(kPaddingBytes);
  job.RunSteps(30);
  session::Session first(path_, cache_);
  const std::string seen = Listing(first.Indexed(Stage::kIdle)->timeline);
  EXPECT_EQ(TimelineInNewSession(), seen);
  const uint64_t bytes = fs::file_size(Kept("events"));
  job.RunSteps(5);
  EXPECT_EQ(TimelineInNewSession(), TrueTimeline());
  EXPECT_EQ(fs::file_size(Kept("events")), bytes);  // Only the first may write to it.
}

TEST_F(Cache, ATraceOpensWithoutIt) {
  Record(path_, 1);
  for (const CacheFolder& useless :
       {CacheFolder(), CacheFolder(root_, 100), CacheFolder(path_, 1 << 30)}) {
    cache_ = useless;
    EXPECT_EQ(TimelineInNewSession(), TrueTimeline());
  }
}

TEST_F(Cache, ItGivesUpDeletedTracesAndThenTheLeastRecent) {
  cache_ = CacheFolder(root_, 3'500);
  fs::create_directories(root_ + "/mine");
  WriteFile(root_ + "/mine/notes", std::string(9'000, 'x'));
  const auto entry = [&](const char* name) { return *cache_.EntryFor(folder_ / name); };
  const auto use = [&](const char* name) {
    WriteFile(folder_ / name, "a trace");
    ASSERT_TRUE(entry(name).Write("data", std::string(1'000, 'x')));
  };
  for (const char* name : {"a", "b", "c"}) use(name);
  // As if an hour passed, after which only `b` is not read.
  for (const fs::path& old : fs::directory_iterator(root_)) {
    fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  EXPECT_TRUE(entry("a").Read("data") && entry("c").Read("data"));
  use("d");
  EXPECT_FALSE(entry("b").Read("data"));
  fs::remove(folder_ / "d");
  use("c");
  EXPECT_FALSE(entry("d").Read("data"));
  EXPECT_TRUE(entry("a").Read("data"));
  EXPECT_FALSE(entry("a").Write("more", std::string(3'000, 'x')));
  EXPECT_TRUE(fs::exists(root_ + "/mine/notes"));
}

TEST_F(Cache, ForgettingATraceDeletesWhatWasDerivedFromIt) {
  Record(path_, 1);
  session::TraceCache traces(2, cache_);
  traces.Get(path_)->Indexed(Stage::kIdle);
  EXPECT_FALSE(fs::is_empty(root_));
  traces.Forget(path_);
  EXPECT_TRUE(fs::is_empty(root_));
}

std::string AsJson(const session::Answer& answer) {
  std::string text = answer.failure;
  std::visit(
      [&](const auto& content) {
        exports::WriteJson(content, [&](std::string_view piece) { text += piece; });
        for (const std::string& note : content.notes) text += note;
      },
      answer.content);
  return text;
}

TEST_F(Cache, ASlowResultServesTheNextRunOfTheSameTrace) {
  Record(path_, 1);
  const auto snapshot = Snapshot::OfFile(path_, {});
  using session::Subject;
  for (const session::Request& request : {session::Request{Subject::kSummary},
                                          {Subject::kExplain},
                                          {Subject::kView, "steps"},
                                          {Subject::kView, "gaps"},
                                          {.subject = Subject::kDiff, .before = snapshot}}) {
    int made = 0;
    const auto in_new_run = [&](uint64_t version) {
      session::KeptResults results(cache_.EntryFor(path_), version);
      results.slow = {};
      return AsJson(
          results.Get(request.view + std::to_string(static_cast<int>(request.subject)), true, [&] {
            ++made;
            return snapshot->Query(request);
          }));
    };
    const std::string fresh = in_new_run(1);
    EXPECT_EQ(in_new_run(1), fresh);
    EXPECT_EQ(made, 1);
    in_new_run(2);
    EXPECT_EQ(made, 2);
  }
}

}  // namespace
}  // namespace wg::test
