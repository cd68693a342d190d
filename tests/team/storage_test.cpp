#include "team/fixture.h"
#include "team/storage/migrations.h"

namespace wg::test {
namespace {

namespace fs = std::filesystem;
using Storage = ServerTest;

TEST_F(Storage, AFolderOfVersion1StillServes) {
  fs::copy(SourcePath("tests/team/fixtures/v1"), data_, fs::copy_options::recursive);
  key_ = ReadFile(data_ + "/key.txt").substr(0, 52);
  Start();
  EXPECT_EQ(
      Fetch(port_, "POST", "/api/team/login", R"({"name":"admin","password":"fixture password"})")
          .status,
      200);
  EXPECT_EQ(Total(), "2");
  const std::string id = Member(Get("/api/team/traces?name=tour&tag=kept&gpu=h200"), "id");
  EXPECT_TRUE(Holds(id, SourcePath("tests/store/fixtures/v1_tour.wg")));
  EXPECT_EQ(Upload({SourcePath("tests/store/fixtures/v1_tour.wg")}), id);
  const std::string converted = Member(Get("/api/team/traces?name=pytorch"), "id");
  EXPECT_EQ(Call("GET", "/api/traces/" + converted + "/views/kernels").status, 200);
  EXPECT_EQ(Member(Get("/api/team/projects/default/kernels"), "traces"), "1");
}

// That of version 1, with one more trace of which the server kept only the masked import.
TEST_F(Storage, AFolderOfVersion2StillServes) {
  fs::copy(SourcePath("tests/team/fixtures/v2"), data_, fs::copy_options::recursive);
  key_ = ReadFile(SourcePath("tests/team/fixtures/v1/key.txt")).substr(0, 52);
  Start();
  EXPECT_EQ(Total(), "3");
  const std::string id = Member(Get("/api/team/traces?name=masked"), "id");
  EXPECT_TRUE(Holds(id, data_ + "/traces/" + id + ".wg"));
  EXPECT_THAT(Get("/api/traces/" + id + "/views/processes"), HasSubstr("app --token '***'"));
  EXPECT_EQ(Drop(WriteTraceWithCommand(folder_ / "again.json")), id);
}

// It has the first half of a PyTorch trace as whole, and in the history beside the whole one.
TEST_F(Storage, ACutTraceInAFolderOfVersion2LeavesTheHistory) {
  fs::copy(SourcePath("tests/team/fixtures/v2_cut_short"), data_, fs::copy_options::recursive);
  key_ = Admin({"key", "add", "--user", "admin"});
  Start();
  const std::string kernels = "/api/team/projects/default/kernels";
  ASSERT_TRUE(Eventually([&] { return Member(Get(kernels), "incomplete_traces") == "1"; }));
  EXPECT_EQ(Member(Get("/api/team/traces?name=cut"), "cut_short"), "true");
  EXPECT_EQ(Member(Get("/api/team/traces?name=whole"), "cut_short"), "false");
  EXPECT_EQ(Member(Get(kernels), "traces"), "1");
}

// It has the first 2,000 bytes of a .wg file, from a folder.
TEST_F(Storage, AFolderOfVersion3StillServes) {
  fs::copy(SourcePath("tests/team/fixtures/v3"), data_, fs::copy_options::recursive);
  key_ = Admin({"key", "add", "--user", "admin"});
  Start();
  const std::string listed = Get("/api/team/traces");
  EXPECT_EQ(Member(listed, "cut_short"), "true");
  const std::string whole = SourcePath("tests/store/fixtures/v1_tour.wg");
  EXPECT_EQ(Upload({whole}), Member(listed, "id"));
  EXPECT_TRUE(Holds(Member(listed, "id"), whole));
}

TEST_F(Storage, MigrationsRunOnceAndAllOrNone) {
  MakeKey();
  team::Database database(data_ + "/warpglass.db");
  std::vector<std::string_view> scripts(team::Migrations().begin(), team::Migrations().end());
  const int64_t version = std::ssize(scripts);
  scripts.emplace_back("ALTER TABLE users ADD COLUMN later INTEGER DEFAULT 7");
  scripts.emplace_back("not SQL");
  EXPECT_THROW(team::Migrate(database, scripts), Error);
  EXPECT_EQ(database.Number("PRAGMA user_version"), version);
  scripts.pop_back();
  team::Migrate(database, scripts);
  team::Migrate(database, scripts);
  EXPECT_EQ(database.Number("SELECT later FROM users"), 7);
  EXPECT_THAT(Warpglass({"serve", "--data", data_, "--listen", "127.0.0.1:0"}).err,
              HasSubstr("Upgrade it"));
}

TEST_F(Storage, ABackupOfARunningServerServes) {
  Start();
  const std::string path = WriteTrace(folder_ / "a.wg", 100);
  const std::string id = Upload({path});
  EXPECT_THAT(Warpglass({"serve", "--data", data_, "--listen", "127.0.0.1:0"}).err,
              HasSubstr("another server is using"));
  Admin({"backup", "-o", folder_ / "copy"});
  Upload({WriteTrace(folder_ / "b.wg", 101)});
  EXPECT_EQ(Warpglass({"serve", "backup", "--data", data_, "-o", folder_ / "copy"}).status, 1);
  EXPECT_EQ(Stop().status, 0);
  fs::remove_all(data_);
  data_ = folder_ / "copy";
  Start();
  EXPECT_EQ(Total(), "1");
  EXPECT_TRUE(Holds(id, path));
}

TEST_F(Storage, RetentionDeletesOnlyWhatIsOld) {
  Start();
  const std::string old = Upload({WriteTrace(folder_ / "a.wg", 10)});
  const std::string recent = Upload({WriteTrace(folder_ / "b.wg", 11)});
  Stop();
  team::Database(data_ + "/warpglass.db")
      .Write("UPDATE traces SET updated_ms = updated_ms - ?2 WHERE id = ?1",
             {old, 31 * team::kDayMs});
  Start({"--retention", "30d"});
  EXPECT_TRUE(Eventually([&] { return !fs::exists(data_ + "/traces/" + old + ".sent"); }));
  EXPECT_EQ(Total(), "1");
  EXPECT_TRUE(Holds(recent, folder_ / "b.wg"));
}

TEST_F(Storage, TheCatalogueFindsTracesAndFollowsAKernel) {
  Start();
  Upload({WriteTrace(folder_ / "a.wg", 10, 1, "node-1"), "--name", "100% Base", "--tag", "main"});
  const std::string id = Upload({WriteTrace(folder_ / "b.wg", 20, 5, "node-2")});
  const std::string soon = std::to_string(team::NowMs() + team::kDayMs);
  for (const auto& [query, total] :
       std::map<std::string, std::string>{{"name=%25+base", "1"},
                                          {"name=_", "0"},
                                          {"host=NODE", "2"},
                                          {"host=-2", "1"},
                                          {"gpu=test", "2"},
                                          {"tag=main", "1"},
                                          {"tag=mai", "0"},
                                          {"from_ms=" + soon, "0"},
                                          {"to_ms=" + soon, "2"},
                                          {"tag=main&host=node-2", "0"}}) {
    EXPECT_EQ(Total("?" + query), total) << query;
  }
  const std::string kernels = "/api/team/projects/default/kernels";
  ASSERT_TRUE(Eventually([&] { return Member(Get(kernels), "traces") == "2"; }));
  EXPECT_EQ(Member(Get(kernels), "total_ns"), std::to_string(10 * 11 + 20 * 15));
  const std::string history = kernels + "/" + Member(Get(kernels), "id");
  EXPECT_THAT(Get(history), testing::ContainsRegex(R"("median_ns":11,.*"median_ns":15,)"));
  EXPECT_EQ(Member(Get(history + "?host=node-2"), "calls"), "20");
  Call("DELETE", "/api/team/traces/" + id);
  EXPECT_EQ(Member(Get(kernels), "total_ns"), "110");
}

}  // namespace
}  // namespace wg::test
