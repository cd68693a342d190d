#include <fmt/core.h>

#include "net/message.h"
#include "team/fixture.h"
#include "team/storage/database.h"

namespace wg::test {
namespace {

namespace fs = std::filesystem;
using Catalogue = ServerTest;

constexpr const char* kKernels = "/api/team/projects/default/kernels";

TEST_F(Catalogue, AnIncompleteTraceIsMarkedAndNotInTheHistory) {
  std::string json = R"({"traceEvents": [)";
  for (int i = 0; i < 10; ++i) {
    json += fmt::format(
        R"({{"ph": "X", "cat": "kernel", "name": "add", "pid": 0, "tid": 7, "ts": {}, "dur": 5,)"
        R"( "args": {{"device": 0, "stream": 7}}}},)",
        100 + 10 * i);
  }
  WriteFile(folder_ / "cut.json", json.substr(0, json.size() / 2));
  WriteFile(folder_ / "cut.wg", ReadFile(WriteTrace(folder_ / "a.wg", 30'000)).substr(0, 300'000));
  store::Writer writer(os::File::Create(folder_ / "lossy.wg", os::IfExists::kRefuse));
  writer.Add(store::KernelRow{.name = "add", .start_ns = 0, .end_ns = 10, .device = 0});
  writer.Add(store::DiagnosticRow{.severity = "error", .code = "dropped", .count = 9});
  writer.Finish();
  WriteFile(folder_ / "whole.json", json + "{}]}");
  Start();
  Upload({folder_ / "cut.json", folder_ / "cut.wg", folder_ / "lossy.wg", folder_ / "whole.json"});

  for (const auto& [name, flags] : std::map<std::string, std::string>{{"cut.json", "true true"},
                                                                      {"cut.wg", "true true"},
                                                                      {"lossy", "false true"},
                                                                      {"whole", "false false"}}) {
    const std::string listed = Get("/api/team/traces?name=" + name);
    EXPECT_EQ(Member(listed, "cut_short") + " " + Member(listed, "incomplete"), flags) << name;
  }
  team::Database database(data_ + "/warpglass.db");
  ASSERT_TRUE(Eventually([&] { return database.Number("SELECT sum(indexed) FROM traces") == 4; }));
  EXPECT_EQ(Member(Get(kKernels), "traces"), "1");
  EXPECT_EQ(Member(Get(kKernels), "total_ns"), "50000");
  EXPECT_EQ(Member(Get(kKernels), "incomplete_traces"), "3");
}

TEST_F(Catalogue, ASearchIgnoresCaseAndSpacesAroundIt) {
  Start();
  Upload(
      {WriteTrace(folder_ / "a.wg", 10, 1, "Nœud-1"), "--name", "Équipe Straße", "--tag", "Été"});
  Upload({WriteTrace(folder_ / "b.wg", 10, 2)});
  for (const auto& [field, text] :
       std::vector<std::pair<std::string, std::string>>{{"name", "équipe"},
                                                        {"name", "e\u0301quipe"},
                                                        {"name", "STRASSE"},
                                                        {"name", " A.WG\u00a0"},
                                                        {"tag", "éTÉ"},
                                                        {"tag", " Été "},
                                                        {"host", " NŒUD"}}) {
    EXPECT_EQ(Total("?" + field + "=" + net::PercentEncoded(text)), "1") << text;
  }
  EXPECT_EQ(Total("?gpu=+test+gpu+&tag=+"), "2");
  EXPECT_EQ(Total("?name=%ff"), "0");
  EXPECT_TRUE(Eventually(
      [&] { return Member(Get(kKernels + std::string("?name=+ADD+")), "total") == "1"; }));
}

TEST_F(Catalogue, ANameOrTagOfSpacesIsRefused) {
  Start();
  const std::string path = WriteTrace(folder_ / "a.wg", 10);
  EXPECT_THAT(TryUpload({path, "--name", "  "}).err, HasSubstr("may not be only spaces"));
  const std::string trace = "/api/team/traces/" + Upload({path});
  for (const char* body :
       {R"({"name":" "})", R"({"name":"\u00a0\u3000\u200b"})", R"({"add_tags":[" "]})"}) {
    EXPECT_EQ(Call("PATCH", trace, body).status, 400) << body;
  }
  EXPECT_EQ(Member(Get(trace), "name"), "a.wg");
}

TEST_F(Catalogue, FilesOfOneNameGetTheirFolders) {
  Start();
  const auto upload_from = [&](const std::string& folder, const std::string& path) {
    RunOptions options = Client();
    options.folder = folder_ / folder;
    const std::string url = Warpglass({"upload", path}, options).out;
    return url.substr(url.rfind('/') + 1, 16);
  };
  const auto name = [&](const std::string& id) {
    return Member(Get("/api/team/traces/" + id), "name");
  };
  uint64_t seed = 0;
  for (const std::string folder : {"runs/a", "runs/b", "runs/c"}) {
    fs::create_directories(folder_ / folder);
    WriteTrace(folder_ / (folder + "/run.wg"), 10, ++seed);
  }
  const std::string first = upload_from("runs/a", "run.wg");
  EXPECT_EQ(name(first), "run.wg");
  EXPECT_EQ(name(upload_from("", "runs/b")), "runs/b/run.wg");
  EXPECT_EQ(name(upload_from("runs/a", "../c/run.wg")), "c/run.wg");
  EXPECT_EQ(name(first), "a/run.wg");
  EXPECT_EQ(Member(Get("/api/traces/" + first), "name"), "a/run.wg");
  EXPECT_EQ(Total("?name=b/run"), "1");
}

}  // namespace
}  // namespace wg::test
