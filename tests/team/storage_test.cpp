#include <fmt/core.h>

#include "net/listener.h"
#include "team/fixture.h"
#include "team/storage/migrations.h"
#include "team/storage/s3.h"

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

// The worked example in Amazon's documentation of Signature Version 4. Nothing is sent.
TEST(S3, SignsAsAmazonsExampleDoes) {
  const team::S3Options options{.endpoint = "https://examplebucket.s3.amazonaws.com",
                                .region = "us-east-1",
                                .secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
  EXPECT_THAT(
      team::SignedHeaders(options, {"GET", "test.txt", {}, {{"range", "bytes=0-9"}}},
                          1'369'353'600'000)
          .back()
          .second,
      testing::EndsWith("f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"));
}

// Objects as files in a folder. scripts/test-fleet uses a real store, and parts.
class FakeS3 {
 public:
  explicit FakeS3(std::string folder) : folder_(std::move(folder)) {}

  std::string url() const { return listener_.url(); }
  std::atomic<bool> down = true;
  std::atomic<int> refusals = 0;

 private:
  net::Response Handle(net::Request& request) {
    const fs::path path = folder_ + net::PercentDecoded(request.path);
    const std::string body = request.ReadAll();
    if (down) {
      ++refusals;
      return net::Response::Of("text/xml", "<Error><Code>SlowDown</Code></Error>", 503);
    }
    if (request.method == "GET") return net::Response::Of("text/plain", ReadFile(path));
    if (request.method == "DELETE") {
      fs::remove(path);
    } else {
      fs::create_directories(path.parent_path());
      WriteFile(path, body);
    }
    return {};
  }

  std::string folder_;
  net::Listener listener_{{}, [this](net::Request& request) { return Handle(request); }};
};

TEST_F(Storage, TracesMoveToS3AndComeBack) {
  if (Warpglass({"sql", WriteTrace(folder_ / "a.wg", 100), "SELECT 1"}).status != 0) {
    GTEST_SKIP() << "there is no DuckDB";
  }
  FakeS3 s3(folder_.path());
  Start({"--storage", "s3://bucket/team", "--s3-endpoint", s3.url(), "--cache-size", "0"});
  const std::string id = Upload({folder_ / "a.wg"});
  const std::string local = data_ + "/traces/" + id + ".sent";
  ASSERT_TRUE(Eventually([&] { return s3.refusals >= 2; }));
  EXPECT_TRUE(fs::exists(local));
  s3.down = false;
  ASSERT_TRUE(Eventually([&] { return !fs::exists(local); }));

  const int64_t recorded_ms = std::stoll(Member(Get("/api/team/traces"), "recorded_ms"));
  const std::string partition =
      fmt::format("project=default/date={}/{}", team::FormatUtc(recorded_ms, "%F"), id);
  const std::string object = folder_ / ("bucket/team/traces/" + partition + ".sent");
  const std::string table = folder_ / ("bucket/team/tables/kernels/" + partition + ".parquet");
  EXPECT_EQ(
      Warpglass({"sql", folder_ / "a.wg", "--format", "csv",
                 "SELECT trace_id, sum(end_ns - start_ns) AS ns FROM '" + table + "' GROUP BY 1"})
          .out,
      "trace_id,ns\r\n" + id + ",1100\r\n");

  std::string bytes = ReadFile(object);
  bytes.back() ^= 1;
  WriteFile(object, bytes);
  EXPECT_THAT(Get("/api/team/traces/" + id + "/download"), HasSubstr("is damaged"));
  WriteFile(object, ReadFile(folder_ / "a.wg"));
  EXPECT_TRUE(Holds(id, folder_ / "a.wg"));

  Call("DELETE", "/api/team/traces/" + id);
  EXPECT_TRUE(Eventually([&] { return !fs::exists(object) && !fs::exists(table); }));
  EXPECT_THAT(Stop().err, HasSubstr("SlowDown"));
}

TEST_F(Storage, OnlyTheMaskedImportMovesToS3) {
  const std::string path = WriteTraceWithCommand(folder_ / "a.json");
  if (Warpglass({"sql", path, "SELECT 1"}).status != 0) GTEST_SKIP() << "there is no DuckDB";
  FakeS3 s3(folder_.path());
  s3.down = false;
  Start({"--storage", "s3://bucket/team", "--s3-endpoint", s3.url(), "--cache-size", "0"});
  const std::string id = Drop(path);
  ASSERT_TRUE(Eventually([&] { return fs::is_empty(data_ + "/traces"); }));
  std::vector<std::string> objects;
  for (const auto& entry : fs::recursive_directory_iterator(folder_ / "bucket/team/traces")) {
    if (entry.is_regular_file()) objects.push_back(entry.path());
  }
  ASSERT_EQ(objects.size(), 1U);
  EXPECT_TRUE(store::Trace::Recognises(ReadFile(objects[0])));
  EXPECT_TRUE(Holds(id, objects[0]));
  EXPECT_THAT(Get("/api/traces/" + id + "/views/processes"), HasSubstr("app --token '***'"));
}

}  // namespace
}  // namespace wg::test
