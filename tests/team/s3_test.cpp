// Every server here has its endpoint on loopback, and none of the user's own AWS settings.
#include "team/storage/s3.h"

#include <fmt/core.h>

#include "team/fixture.h"
#include "team/mock_s3.h"
#include "team/storage/database.h"
#include "team/storage/s3_credentials.h"

namespace wg::test {
namespace {

namespace fs = std::filesystem;

constexpr int kAttempts = 5;  // Of one request, before the server tells of a failure.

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

TEST(S3, TheMockDeniesWhatIsNotSignedRight) {
  setenv("no_proxy", "*", 1);
  const TempDir folder;
  const MockS3 s3(folder.path());
  const team::S3Options options{
      .endpoint = s3.url(), .region = "us-east-1", .access_key = "test", .secret_key = "test"};
  net::Pairs headers =
      team::SignedHeaders(options, {.method = "PUT", .path = "b/k", .body = "x"}, team::NowMs());
  net::Client client(s3.url());
  EXPECT_EQ(client.Send("PUT", "/b/k", headers, "x").status, 200);
  client.Send("PUT", "/b/k", headers, "y");
  client.Send("PUT", "/b/other", headers, "x");
  headers.emplace_back("Content-Type", "text/plain");
  client.Send("PUT", "/b/k", headers, "x");
  EXPECT_THAT(s3.counts().denials, testing::ElementsAre("the body's hash", "the signature",
                                                        "content-type is not signed"));
}

TEST(S3, ACredentialsFileIsReadAsAnEditorLeavesIt) {
  const TempDir folder;
  const auto read = [&](const std::string& text) {
    WriteFile(folder / "credentials", text);
    const team::S3Options options = team::WithCurrentCredentials(
        {.credentials_file = folder / "credentials", .profile = "gpu.team"});
    return options.access_key + " " + options.secret_key + " " + options.session_token;
  };
  EXPECT_EQ(read("\xEF\xBB\xBF# Mine\r\n[default]\r\naws_session_token=no\r\n\r\n[gpu.team]\r\n"
                 "AWS_ACCESS_KEY_ID = a\r\n; So\r\naws_secret_access_key=b/c+== \r\n"),
            "a b/c+== ");
  for (const char* text : {"", "[gpu.team]\naws_access_key_id=a\n", "[gpu.team]\nhunter2\n",
                           "[gpu.team]\naws_access_key_id=a\naws_secret_access_key=hunter2 #b\n"}) {
    EXPECT_THAT([&] { read(text); }, testing::ThrowsMessage<Error>(Not(HasSubstr("hunter2"))));
  }
}

class ObjectStore : public ServerTest {
 protected:
  void SetUp() override {
    if (Warpglass({"sql", WriteTrace(folder_ / "a.wg", 100), "SELECT 1"}).status != 0) {
      GTEST_SKIP() << "there is no DuckDB";
    }
  }
  void TearDown() override { EXPECT_THAT(s3_.counts().denials, testing::IsEmpty()); }

  // The variables, as `env` takes them.
  Command With(const Command& variables) const {
    return Command{"env",
                   "HOME=" + folder_.path(),
                   "AWS_SESSION_TOKEN=",
                   "AWS_PROFILE=",
                   "AWS_SHARED_CREDENTIALS_FILE=",
                   "AWS_REGION=",
                   "AWS_DEFAULT_REGION=",
                   "AWS_ENDPOINT_URL_S3=",
                   "AWS_ENDPOINT_URL=" + s3_.url()} +
           variables;
  }
  void StartWithS3(const Command& variables = {}, const Command& options = {}) {
    Start(Command{"--storage", "s3://bucket/team", "--cache-size", "0"} + options, With(variables));
  }
  // It then has to come back from S3 to be read.
  bool LeavesTheDisk(const std::string& id) {
    return Eventually([&] { return !fs::exists(data_ + "/traces/" + id + ".sent"); });
  }

  MockS3 s3_{folder_.path()};
};

TEST_F(ObjectStore, TracesMoveToS3AndComeBack) {
  s3_.Refuse([](const net::Request&) { return 503; });
  StartWithS3();
  const std::string id = Upload({folder_ / "a.wg"});
  const std::string local = data_ + "/traces/" + id + ".sent";
  ASSERT_TRUE(Eventually([&] { return s3_.counts().refusals > kAttempts; }));
  EXPECT_TRUE(fs::exists(local));
  s3_.Refuse({});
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

TEST_F(ObjectStore, OnlyTheMaskedImportMovesToS3) {
  const std::string path = WriteTraceWithCommand(folder_ / "a.json");
  StartWithS3();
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

TEST_F(ObjectStore, EveryThirdPartIsRefusedAndNoUploadStartsOver) {
  s3_.Refuse([parts = 0](const net::Request& request) mutable {
    return (request.Query("partNumber") || request.method == "GET") && ++parts % 3 == 0 ? 503 : 0;
  });
  const std::string path = WriteTrace(folder_ / "large.wg", 1'600'000);
  ASSERT_GT(fs::file_size(path), 32 << 20);
  StartWithS3();
  const std::string id = Upload({path});
  ASSERT_TRUE(LeavesTheDisk(id));
  EXPECT_TRUE(Holds(id, path));
  EXPECT_GE(s3_.counts().refusals, 3);
  EXPECT_EQ(s3_.counts().uploads_begun, 2);  // The trace, and its table of kernels.
  EXPECT_EQ(s3_.counts().uploads_aborted, 0);
  EXPECT_THAT(Stop().err, Not(HasSubstr("S3 refused")));
}

TEST_F(ObjectStore, ATraceThatIsAlwaysRefusedHoldsUpNothingElse) {
  Start();
  const std::string refused = Upload({folder_ / "a.wg"});
  const std::string next = Upload({WriteTrace(folder_ / "b.wg", 101)});
  s3_.Refuse([refused](const net::Request& request) {
    return request.path.find(refused) != std::string::npos ? 403 : 0;
  });
  StartWithS3();
  ASSERT_TRUE(LeavesTheDisk(next));
  Call("DELETE", "/api/team/traces/" + next);
  team::Database database(data_ + "/warpglass.db");
  EXPECT_TRUE(Eventually(
      [&] { return database.Number("SELECT count(*) FROM objects WHERE trace IS NULL") == 0; }));
  EXPECT_EQ(Member(Get("/api/team/traces"), "archived"), "false");
  s3_.Refuse({});
  EXPECT_TRUE(LeavesTheDisk(refused));
}

TEST_F(ObjectStore, RenewedCredentialsAreTakenUpWithoutARestart) {
  const auto renew = [&](const std::string& name) {
    WriteFile(folder_ / "keys",
              fmt::format("[fleet]\naws_access_key_id = {0}\naws_secret_access_key = {0}-secret\n"
                          "aws_session_token = {0}-token\n",
                          name));
  };
  s3_.Accept({"first", "first-secret", "first-token"});
  renew("first");
  StartWithS3({"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_PROFILE=fleet",
               "AWS_SHARED_CREDENTIALS_FILE=" + folder_ / "keys"});
  const std::string first = Upload({folder_ / "a.wg"});
  ASSERT_TRUE(LeavesTheDisk(first));

  s3_.Accept({"second", "second-secret", "second-token"});
  const std::string second = Upload({WriteTrace(folder_ / "b.wg", 101)});
  ASSERT_TRUE(Eventually([&] { return s3_.counts().refusals > 0; }));
  renew("second");
  EXPECT_TRUE(LeavesTheDisk(second));
  EXPECT_TRUE(Holds(first, folder_ / "a.wg"));
}

TEST_F(ObjectStore, OptionsComeBeforeAwsVariablesAndThoseInTheirOrder) {
  const MockS3 other(folder_ / "other");
  const std::string ours = "AWS_ENDPOINT_URL_S3=" + s3_.url();
  const std::vector<std::pair<Command, Command>> cases{
      {{"AWS_DEFAULT_REGION=right", ours, "AWS_ENDPOINT_URL=" + other.url()}, {}},
      {{"AWS_DEFAULT_REGION=wrong", "AWS_REGION=right"}, {}},
      {{"AWS_REGION=wrong", "AWS_ENDPOINT_URL_S3=" + other.url()},
       {"--s3-region", "right", "--s3-endpoint", s3_.url()}}};
  s3_.Accept({.region = "right"});
  for (const auto& [variables, options] : cases) {
    server_.reset();
    const std::string mark = folder_ / "bucket/team/tables/kernels/_warpglass";
    fs::remove(mark);
    StartWithS3(variables, options);
    EXPECT_TRUE(Eventually([&] { return fs::exists(mark); })) << variables[0];
  }
  EXPECT_THAT(other.counts().denials, testing::IsEmpty());
}

TEST_F(ObjectStore, ARecordingThatGoesOnIsFetchedContinuedAndStoredAgain) {
  const std::string whole = WriteTrace(folder_ / "whole.wg", 30'000);
  WriteFile(folder_ / "copy.wg", ReadFile(whole).substr(0, 300'000));
  StartWithS3();
  const std::string id = Upload({folder_ / "copy.wg"});
  ASSERT_TRUE(LeavesTheDisk(id));
  EXPECT_EQ(Upload({whole}), id);
  ASSERT_TRUE(Eventually([&] { return Member(Get("/api/team/traces"), "archived") == "true"; }));
  const auto object =
      team::Database(data_ + "/warpglass.db").One("SELECT path FROM objects WHERE kind = 'sent'");
  EXPECT_TRUE(ReadFile(folder_ / object->Text("path")) == ReadFile(whole));
}

}  // namespace
}  // namespace wg::test
