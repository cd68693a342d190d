// Uploads of which only the masked import is kept. tests/secrets looks for the secrets themselves.
#include "team/fixture.h"
#include "team/storage/database.h"

namespace wg::test {
namespace {

namespace fs = std::filesystem;

class MaskedUpload : public ServerTest {
 protected:
  Command Files() const {
    Command names;
    for (const auto& entry : fs::directory_iterator(data_ + "/traces")) {
      names.push_back(entry.path().filename());
    }
    return names;
  }

  void ExpectOnlyTheImport(const std::string& id) {
    const std::string kept = data_ + "/traces/" + id + ".wg";
    ASSERT_EQ(Files(), Command{id + ".wg"});
    EXPECT_TRUE(Holds(id, kept));
    EXPECT_EQ(store::Trace::Open(kept).RowCount(store::TableId::ranges), kRanges);
    EXPECT_EQ(Member(Get("/api/team/projects"), "used_bytes"), std::to_string(fs::file_size(kept)));
  }

  static constexpr size_t kRanges = 5000;
  std::string path_ = WriteTraceWithCommand(folder_ / "a.json", kRanges);
  std::string bytes_ = ReadFile(path_);
};

TEST_F(MaskedUpload, ResumesAndIsNotDownloadedBeforeItIsMasked) {
  Start();
  const std::string id = SendBytes("a.json", bytes_, 1000);
  EXPECT_EQ(Download(id).status, 409);
  Start();
  EXPECT_EQ(Drop(path_), id);
  ExpectOnlyTheImport(id);
  EXPECT_THAT(Download(id).Header("Content-Disposition"), HasSubstr("a.json.wg"));
  EXPECT_THAT(Get("/api/traces/" + id + "/views/processes"), HasSubstr("app --token '***'"));

  Admin({"backup", "-o", folder_ / "copy"});
  data_ = folder_ / "copy";
  Start();
  ExpectOnlyTheImport(id);
}

TEST_F(MaskedUpload, IsOneTraceByEitherRouteAndUnderAnyName) {
  fs::copy(path_, folder_ / "b.json");
  Start();
  for (const bool page_first : {false, true}) {
    const std::string id = page_first ? Drop(path_) : Upload({path_});
    EXPECT_EQ(Drop(folder_ / "b.json"), id);
    EXPECT_THAT(TryUpload({folder_ / "b.json", "--tag", "again"}).err,
                HasSubstr("was already there"));
    EXPECT_EQ(Total(), "1");
    EXPECT_EQ(Member(Get("/api/team/traces?tag=again"), "name"), "a.json");
    Call("DELETE", "/api/team/traces/" + id);
    EXPECT_EQ(Files(), Command{});
  }
}

TEST_F(MaskedUpload, KeepArgumentsGetsItsOwnTraceOnce) {
  Start();
  const std::string masked = Drop(path_);
  const std::string kept = Upload({path_, "--keep-arguments"});
  EXPECT_TRUE(Holds(kept, path_));
  EXPECT_EQ(Upload({path_, "--keep-arguments"}), kept);
  EXPECT_EQ(Upload({path_}), masked);
  EXPECT_EQ(Total(), "2");

  // Sending it again without the option takes nothing away.
  Call("DELETE", "/api/team/traces/" + masked);
  EXPECT_EQ(Drop(path_), kept);
  EXPECT_EQ(Upload({path_}), kept);
  EXPECT_TRUE(Holds(kept, path_));
}

TEST_F(MaskedUpload, SurvivesAKillAtAnyTime) {
  Start();
  std::string id = SendBytes("a.json", bytes_, bytes_.size());
  const int64_t start_ns = os::NowNs();
  while (Member(Finish(id, bytes_).body, "state") == "processing") continue;
  const int64_t check_ns = os::NowNs() - start_ns;
  constexpr int kKills = 20;
  for (int step = 0; step < kKills; ++step) {
    SCOPED_TRACE(step);
    Call("DELETE", "/api/team/traces/" + id);
    id = SendBytes("a.json", bytes_, bytes_.size());
    ASSERT_EQ(Finish(id, bytes_).status, 200);
    os::SleepNs(check_ns * step / kKills);
    kill(server_->pid(), SIGKILL);
    server_->Wait();
    Start();
    ASSERT_TRUE(Completes(id));
    ExpectOnlyTheImport(id);
  }
}

// The moment is too short for a kill to be sure to hit it.
TEST_F(MaskedUpload, AnOriginalThatACrashLeftIsRemoved) {
  Start();
  const std::string id = Drop(path_);
  Stop();
  fs::copy(path_, data_ + "/traces/" + id + ".sent");
  team::Database(data_ + "/warpglass.db").Write("UPDATE traces SET state = 'processing'");
  Start();
  ASSERT_TRUE(Completes(id));
  ExpectOnlyTheImport(id);
}

TEST_F(MaskedUpload, AFolderOfVersion1LosesNoOriginal) {
  fs::copy(SourcePath("tests/team/fixtures/v1"), data_, fs::copy_options::recursive);
  key_ = ReadFile(data_ + "/key.txt").substr(0, 52);
  const std::string id = "20d34c637f84f445";
  WriteFile(data_ + "/traces/" + id + ".sent", bytes_);
  team::Database(data_ + "/warpglass.db")
      .Write(
          "UPDATE traces SET state = 'processing', bytes = ?2, checksum = ?3,"
          " fingerprint = ?3 || '-0' WHERE id = ?1",
          {id, std::ssize(bytes_), ChecksumOf(bytes_)});
  Start();
  ASSERT_TRUE(Completes(id));
  EXPECT_EQ(Drop(path_), id);
  EXPECT_EQ(Upload({path_}), id);
  EXPECT_TRUE(Holds(id, path_));
  EXPECT_EQ(Files().size(), 3U);
}

}  // namespace
}  // namespace wg::test
