// The dashboard's server, as a browser meets it. SQL is in tests/view: it needs the executable.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "analysis/views/views.h"
#include "api/viewer.h"
#include "store/writer.h"
#include "support/http_client.h"
#include "support/paths.h"

namespace wg::api {
namespace {

using nlohmann::json;
using store::KernelRow;
using test::HttpAnswer;
using testing::HasSubstr;

constexpr int64_t kOriginNs = 1'750'000'000'000'000'001;
const std::string kHardName = "=1+1 \"\\\n\xff\x01\x1b[31m</script>";

class Api : public testing::Test {
 protected:
  Api() {
    writer.Add(store::RunRow{.name = "secret", .start_ns = kOriginNs});
    for (int i = 0; i < 50; ++i) Kernel("secret_add", 100 * i + 1, 10 + i);
    Kernel(kHardName, 9'000, 5);
    writer.Flush();
    viewer.emplace(std::vector{folder.path()}, 0);
    root = viewer->url().substr(viewer->url().find('/', 8));
  }

  void Kernel(std::string_view name, int64_t start_ns, int64_t duration_ns) {
    writer.Add(KernelRow{.name = name,
                         .start_ns = kOriginNs + start_ns,
                         .end_ns = kOriginNs + start_ns + duration_ns,
                         .device = 0,
                         .stream = 7,
                         .process = 0,
                         .grid_x = 4096});
  }

  HttpAnswer Fetch(const std::string& path, std::string_view method = "GET",
                   std::string_view body = {}) {
    return test::Fetch(viewer->port(), method, root + path, body);
  }

  json Get(const std::string& below, const std::string& id = "1") {
    const HttpAnswer answer = Fetch("api/traces/" + id + below);
    EXPECT_EQ(answer.status, 200) << below << ": " << answer.body;
    return json::parse(answer.body);
  }

  json StateOnce(const std::string& id, const std::function<bool(json&)>& reached) {
    for (int i = 0; i < 6'000; ++i) {
      if (json state = Get("", id); reached(state)) return state;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    throw Error("the trace never reached that state.");
  }

  test::TempDir folder;
  store::Writer writer{os::File::Create(folder / "run.wg", os::IfExists::kRefuse)};
  std::optional<Viewer> viewer;
  std::string root;
};

TEST_F(Api, NoRouteAnswersWithoutTheTokenOrForAnotherSite) {
  std::string wrong = root;
  wrong[wrong.size() - 2] ^= 1;
  const std::string docs = test::ReadFile(test::SourcePath("docs/api.md"));
  ASSERT_GT(viewer->router().routes().size(), 15);
  for (const net::Route& route : viewer->router().routes()) {
    const std::string path = fmt::format(
        fmt::runtime(route.pattern.substr(1)), fmt::arg("trace", 1), fmt::arg("view", "kernels"),
        fmt::arg("report", "summary"), fmt::arg("section", "kernels"));
    const std::vector<std::pair<std::string, std::string>> attempts = {
        {"/", ""},
        {wrong, ""},
        {root, "Host: rebound.example\r\n"},
        {root, "Host: localhost.rebound.example:80\r\n"},
        {root, "Origin: http://other.example\r\n"},
        {root, "Origin: http://127.0.0.1:1\r\n"},
        {root, "Origin: null\r\n"},
        {root, "Sec-Fetch-Site: same-site\r\n"}};
    for (const auto& [prefix, headers] : attempts) {
      const HttpAnswer answer =
          test::Fetch(viewer->port(), route.method, prefix + path, "", headers);
      EXPECT_EQ(answer.status, 403) << route.pattern << " " << headers;
      EXPECT_THAT(answer.body, testing::Not(HasSubstr("secret")));
    }
    if (path.starts_with("api") && !path.ends_with("1") && !path.ends_with("kernels")) {
      EXPECT_THAT(docs, HasSubstr(path.substr(path.rfind('/') + 1))) << "is not documented";
    }
  }
  // Through a tunnel, and by a link on another site.
  for (const char* headers :
       {"Host: localhost:9\r\nOrigin: http://localhost:9\r\n", "Host: [::1]:9\r\n",
        "Sec-Fetch-Site: cross-site\r\nSec-Fetch-Mode: navigate\r\nSec-Fetch-Dest: document\r\n"}) {
    EXPECT_EQ(test::Fetch(viewer->port(), "GET", root + "api/session", "", headers).status, 200);
  }
}

TEST_F(Api, TimesAreExactAndCountFromTheStart) {
  EXPECT_EQ(StateOnce("1", [](json& it) { return it["state"] == "ready"; })["origin_ns"],
            std::to_string(kOriginNs));
  json near = Get("/timeline?tracks=stream.0.0.7,gone&from_ns=105&to_ns=202");
  EXPECT_EQ(near["tracks"], json::parse(R"([{"id": "stream.0.0.7", "rows": [{"buckets": null,
      "events": {"start_ns": [101, 201], "end_ns": [112, 213], "name": [0, 0]}}]}])"));
  EXPECT_EQ(near["names"][0]["name"], "secret_add");
  json far = Get("/timeline?tracks=stream.0.0.7&from_ns=0&to_ns=2000&buckets=2");
  EXPECT_EQ(
      far["tracks"][0]["rows"][0]["buckets"],
      json::parse(R"({"blurred": false, "busy": [145, 245], "count": [10, 10], "name": [0, 0]})"));
  EXPECT_EQ(Get("/views/launches?offset=2&limit=1")["rows"][0][1], 201);
  EXPECT_THAT(Get("/event?start_ns=201")["fields"].dump(),
              HasSubstr(R"("name":"grid_x","unit":"plain","value":4096)"));
}

TEST_F(Api, ATimelineIsThinnedToTheEventsAskedFor) {
  StateOnce("1", [](json& it) { return it["state"] == "ready" && it["pending"].empty(); });
  const auto stream = [&](const std::string& events) {
    return Get("/timeline?tracks=stream.0.0.7&buckets=4&exact=1&events=" +
               events)["tracks"][0]["rows"][0];
  };
  EXPECT_EQ(stream("1000")["events"]["start_ns"].size(), 51);
  EXPECT_EQ(stream("20")["buckets"]["count"].size(), 4);
  EXPECT_THAT(Get("/tracks?events=20")["notes"].dump(), HasSubstr("thinned"));
  EXPECT_EQ(Get("/tracks?events=1000")["notes"], json::array());
}

TEST_F(Api, SearchStepsAndWraps) {
  json first = Get("/search?q=ADD&from_ns=150");
  EXPECT_EQ(first["count"], 50);
  EXPECT_EQ(first["index"], 2);
  EXPECT_EQ(Get("/search?q=add&index=-1")["event"]["start_ns"], 4901);
  EXPECT_EQ(Get("/search?q=add&index=50")["event"]["start_ns"], 1);
  EXPECT_EQ(Get("/search?q=add&exact=1")["event"], nullptr);
  EXPECT_EQ(Get("/search?q=add&kind=call")["count"], 0);
}

TEST_F(Api, EveryViewIsServedAndPaged) {
  for (const analysis::View& view : analysis::Views()) {
    EXPECT_TRUE(Get("/views/" + std::string(view.name))["rows"].is_array());
  }
  json page = Get("/views/launches?name=secret_add&sort=duration&offset=1&limit=2&to_ns=1000");
  EXPECT_EQ(page["total"], 10);
  ASSERT_EQ(page["rows"].size(), 2);
  EXPECT_EQ(page["rows"][0][3], 18);
  EXPECT_EQ(Get("/views/kernels?match=SCRIPT")["total"], 1);
  for (const char* report : {"/summary", "/explain", "/diff?before=1", "/span?from_ns=0&to_ns=9"}) {
    EXPECT_FALSE(Get(report)["sections"].empty()) << report;
  }
  json histogram = Get("/histogram?name=secret_add&bins=2");
  EXPECT_EQ(histogram["edges_ns"], json({10, 35, 60}));
  EXPECT_EQ(histogram["counts"], json({25, 25}));
}

TEST_F(Api, HardNamesStayTextAndCanBeSentBack) {
  const std::string shown = Get("/event?start_ns=9000")["event"]["name"];
  EXPECT_EQ(shown, "=1+1 \"\\\n\\xff\x01\x1b[31m</script>");
  EXPECT_EQ(Get("/histogram?name=" + net::PercentEncoded(shown))["count"], 1);
  EXPECT_EQ(Get("/views/launches?name=" + net::PercentEncoded(shown))["total"], 1);
  EXPECT_THAT(Fetch("api/traces/1/timeline").body, testing::Not(HasSubstr("</script")));
  const HttpAnswer csv = Fetch("api/traces/1/views/kernels?format=csv&offset=1");
  EXPECT_THAT(csv.body, HasSubstr("\r\n\"'=1+1"));
  EXPECT_THAT(csv.body, testing::Not(HasSubstr("secret_add")));
  EXPECT_THAT(csv.Header("Content-Disposition"), HasSubstr("run-kernels.csv"));
}

TEST_F(Api, WrongParametersAreNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"timeline?buckets=0", "buckets"},
      {"timeline?from_ns=5&to_ns=5", "to_ns"},
      {"timeline?from_ns=1.5", "from_ns"},
      {"timeline?from_ns=-9223372036854775807", "from_ns"},
      {"search?q=a&kind=nothing", "nothing"},
      {"event", "start_ns"},
      {"views/nothing", "nothing"},
      {"views/kernels?sort=nothing", "nothing"},
      {"views/kernels?limit=100001", "limit"},
      {"views/api?stream=7", "stream"}};
  for (const auto& [path, word] : cases) {
    const HttpAnswer answer = Fetch("api/traces/1/" + path);
    EXPECT_EQ(answer.status, 400) << path;
    EXPECT_THAT(answer.body, HasSubstr(word));
  }
  EXPECT_EQ(Fetch("api/traces/..%2Frun.wg").status, 404);
  Get("/timeline?from_ns=-4611686018427387903&to_ns=4611686018427387903&buckets=2");
}

TEST_F(Api, AGrowingTraceIsFollowed) {
  json before = StateOnce("1", [](json& it) { return it["pending"] == json::array(); });
  EXPECT_EQ(before["complete"], false);
  EXPECT_EQ(Get("/tracks")["losses"][0]["code"], "cut_short");
  Kernel("late", 20'000, 1);
  writer.Finish();
  EXPECT_EQ(Get("/views/kernels")["total"], 3);
  json after = StateOnce("1", [](json& it) { return it["complete"] == true; });
  EXPECT_NE(after["revision"], before["revision"]);
  EXPECT_EQ(Get("/search?q=late")["count"], 1);
}

TEST_F(Api, ListsWhatAFolderHoldsNowAndOpensWhatIsDropped) {
  const std::string chrome = R"({"traceEvents": [{"ph": "X", "cat": "kernel", "name": "dropped",
      "pid": 0, "tid": 7, "ts": 1, "dur": 2, "args": {"device": 0, "stream": 7}}]})";
  test::WriteFile(folder / "notes.txt", "no trace");
  test::WriteFile(folder / "a.json", chrome);
  json list = json::parse(Fetch("api/traces").body)["traces"];
  ASSERT_EQ(list.size(), 3);
  EXPECT_EQ(list[1]["name"], folder / "a.json");
  EXPECT_EQ(Get("/views/kernels", list[2]["id"])["total"], 3);  // Both as one.

  const auto drop = [&](std::string_view content) -> std::string {
    return json::parse(Fetch("api/traces?name=../x.json", "POST", content).body)["id"];
  };
  EXPECT_EQ(Get("/views/kernels", drop(chrome))["rows"][0][0], "dropped");
  const std::string bad = drop("no trace");
  EXPECT_THAT(StateOnce(bad, [](json& it) { return it["state"] == "failed"; })["error"].dump(),
              HasSubstr("x.json is not a trace"));
  EXPECT_EQ(Fetch("api/traces/" + bad + "/tracks").status, 422);
}

}  // namespace
}  // namespace wg::api
