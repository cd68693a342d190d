// `view --launch`, through the executable.
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/shell_words.h"
#include "launch/launchpad.h"
#include "launch/run.h"
#include "trace/fixture.h"
#include "view/dashboard.h"

namespace wg::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

// It ignores SIGTERM, has left the job's session, and has no parent in the job.
const std::string kStubborn =
    "(setsid sh -c 'trap \"\" TERM; echo $$ > next; mv next stubborn; exec sleep 600' &); ";

pid_t AwaitStubborn(const TempDir& folder) {
  EXPECT_TRUE(Eventually([&] { return std::filesystem::exists(folder / "stubborn"); }));
  return std::stoi(ReadFile(folder / "stubborn"));
}

class Launching : public testing::Test {
 protected:
  Launching() {
    const std::string printed = dashboard.child.WaitForOutput("until Ctrl-C");
    key = printed.substr(printed.find("launch key is ") + 14, 32);
  }
  // It waits for its run, which would otherwise go on writing into the folder.
  void TearDown() override {
    if (ended) return;
    kill(dashboard.child.pid(), SIGTERM);
    EXPECT_EQ(dashboard.child.Wait().status, 0);
  }

  HttpAnswer Ask(const char* method, const std::string& below, const net::Pairs& values = {}) {
    std::string body;
    for (const auto& [name, value] : values) body += name + "=" + net::PercentEncoded(value) + "&";
    return Fetch(dashboard.port(), method, dashboard.root() + "api/launch" + below, body,
                 "Authorization: Bearer " + key + "\r\n");
  }
  json Start(const Command& command, net::Pairs values = {}) {
    values.emplace_back("command", QuoteForShell(command));
    const HttpAnswer answer = Ask("POST", "/runs", values);
    EXPECT_EQ(answer.status, 201) << answer.body;
    return json::parse(answer.body);
  }
  json Latest() { return json::parse(Ask("GET", "/runs").body)["runs"][0]; }
  json AwaitStatus() {
    Eventually([&] { return !Latest()["status"].is_null(); });
    return Latest()["status"];
  }
  std::string Output() {
    return json::parse(Ask("GET", "/runs/" + Latest()["id"].dump() + "/output").body)["text"];
  }
  bool Prints(const std::string& text) {
    return Eventually([&] { return Output().find(text) != std::string::npos; });
  }

  TempDir folder, temporary;
  Dashboard dashboard{
      WithMergedOutput({BuildPath("bin/warpglass"), "view", "--launch", "--no-browser"}),
      {folder.path(), {"TMPDIR=" + temporary.path(), "WARPGLASS_API_KEY=teamkey"}}};
  std::string key;
  bool ended = false;
};

TEST_F(Launching, EveryRouteNeedsBothSecretsAndOurOwnPage) {
  Start({"sleep", "600"}, {{"env", "TOKEN=hunter2"}});
  const Dashboard plain({BuildPath("bin/warpglass"), "view", "--no-browser"}, {folder.path()});
  EXPECT_THAT(plain.Get("api/session").body, Not(HasSubstr("launch")));

  launch::Launchpad launchpad("");
  const api::Viewer model({folder.path()}, 0, false,
                          std::bind_front(&launch::Launchpad::AddRoutes, &launchpad));
  const std::string right = "Authorization: Bearer " + key + "\r\n";
  const std::string& root = dashboard.root();
  const std::vector<std::pair<std::string, std::string>> attempts = {
      {root, ""},
      {root, "Authorization: Bearer \r\n"},
      {root, "Authorization: Bearer " + key.substr(0, 31) + "x\r\n"},
      {root, "Authorization: Bearer " + root.substr(1, 32) + "\r\n"},
      {"/", right},
      {"/" + key + "/", right},
      {root, right + "Host: rebound.example\r\n"},
      {root, right + "Origin: http://other.example\r\n"},
      {root, right + "Sec-Fetch-Site: same-site\r\n"}};
  int routes = 0;
  for (const net::Route& route : model.router().routes()) {
    if (!route.pattern.starts_with("/api/launch")) continue;
    ++routes;
    const std::string path = fmt::format(fmt::runtime(route.pattern.substr(1)), fmt::arg("run", 1),
                                         fmt::arg("action", "stop")) +
                             "?path=a.toml&key=" + key;
    for (const auto& [prefix, headers] : attempts) {
      const HttpAnswer answer =
          Fetch(dashboard.port(), route.method, prefix + path, "command=true", headers);
      EXPECT_EQ(answer.status, 403) << route.pattern << " " << headers;
    }
    EXPECT_EQ(Fetch(plain.port(), route.method, plain.root() + path, "", right).status, 404);
  }
  EXPECT_EQ(routes, 7);
  EXPECT_EQ(Latest()["id"], 1);
  EXPECT_EQ(Latest()["stopped"], false);
  EXPECT_FALSE(std::filesystem::exists(folder / "a.toml"));
}

TEST_F(Launching, ARunGetsItsFolderAndVariablesAndNoSecretLeaves) {
  const TempDir elsewhere;
  WriteFile(elsewhere / "show",
            "#!/bin/sh\npwd; env; cat /proc/$PPID/cmdline -; ls -l /proc/$$/fd; exit 3\n");
  std::filesystem::permissions(elsewhere / "show", std::filesystem::perms::owner_all);
  const json run = Start({"show", "--password", "swordfish"},
                         {{"folder", elsewhere.path()},
                          {"output", "run.wg"},
                          {"env", "TOKEN=hunter2 =é"},
                          {"env", "PATH=" + elsewhere.path() + ":/usr/bin:/bin"}});
  EXPECT_EQ(AwaitStatus(), 3);
  const std::string output = Output();
  EXPECT_THAT(output, testing::StartsWith(elsewhere.path() + "\n"));
  EXPECT_THAT(output, HasSubstr("TOKEN=hunter2 =é\n"));
  EXPECT_EQ(output.find("hunter2"), output.rfind("hunter2")) << "it is among the arguments too";
  EXPECT_THAT(output, Not(HasSubstr("socket:")));
  for (const std::string& secret : {key, dashboard.root().substr(1, 32), std::string("teamkey")})
    EXPECT_THAT(output, Not(HasSubstr(secret)));
  EXPECT_TRUE(std::filesystem::is_empty(temporary.path()));

  // What the shared link shows.
  const std::string summary =
      dashboard.Get("api/traces/" + run["trace"].get<std::string>() + "/summary").body;
  EXPECT_THAT(summary, HasSubstr("show --password '***'"));
  EXPECT_THAT(summary, Not(testing::AnyOf(HasSubstr("hunter2"), HasSubstr("swordfish"))));
  EXPECT_THAT(dashboard.Get("api/traces").body, HasSubstr(elsewhere / "run.wg"));
}

TEST_F(Launching, ATraceInTheListedFolderIsListedOnce) {
  for (const int runs : {1, 2}) {
    EXPECT_EQ(Start({"true"}, {{"output", "run.wg"}, {"force", "true"}})["trace"], "1") << runs;
    AwaitStatus();
    EXPECT_EQ(json::parse(dashboard.Get("api/traces").body)["traces"].size(), 1);
  }
}

TEST_F(Launching, AMistakeIsTheAnswerAndLeavesNoRun) {
  WriteFile(folder / "old.wg", "old");
  WriteFile(folder / "script", "#!/absent/python\n");
  std::filesystem::permissions(folder / "script", std::filesystem::perms::owner_all);
  const std::vector<std::pair<net::Pairs::value_type, std::string>> mistakes = {
      {{"command", " "}, "no command was given"},
      {{"command", "absent-program"}, "\"cannot run absent-program: no such command.\""},
      {{"command", "./script"}, "cannot run ./script"},
      {{"command", "true | true"}, "--command: | means something only to a shell"},
      {{"folder", "absent"}, "--folder: cannot enter " + folder / "absent"},
      {{"env", "export A=1"}, "--env takes NAME=value"},
      {{"delay", "soon"}, "--delay: "},
      {{"capture-skip", "3"}, "need --capture-range"},
      {{"output", "old.wg"}, "old.wg already exists"},
      {{"save-feed", "feed"}, "no such option"},
      {{"name", std::string(70'000, 'n')}, "is over 64 KiB"}};
  for (const auto& [value, message] : mistakes) {
    const HttpAnswer answer = Ask("POST", "/runs", {{"command", "true"}, value});
    EXPECT_THAT(answer.status, testing::AnyOf(400, 422)) << message;
    EXPECT_THAT(answer.body, HasSubstr(message));
  }
  EXPECT_EQ(Ask("GET", "/runs").body, R"({"runs":[]})");
  EXPECT_EQ(ReadFile(folder / "old.wg"), "old");
}

TEST_F(Launching, ASavedFileIsPrivateRerunsAnywhereAndReplacesNothingUnasked) {
  using std::filesystem::perms;
  const net::Pairs values{{"command", "sh -c 'echo $A; pwd'"}, {"env", "A=b"}, {"delay", "1500ms"}};
  EXPECT_EQ(Ask("PUT", "/settings?path=run.toml", values).status, 200);
  EXPECT_EQ(std::filesystem::status(folder / "run.toml").permissions(), perms{0600});
  const Outcome rerun = Warpglass({"trace", "--config", folder / "run.toml"}, {temporary.path()});
  EXPECT_EQ(rerun.out, "b\n" + folder.path() + "\n");
  EXPECT_THAT(rerun.err, HasSubstr("warpglass report " + folder / "sh-"));

  EXPECT_EQ(Ask("PUT", "/settings?path=run.toml", {{"command", "true"}}).status, 409);
  json expected{{"folder", {folder.path()}}};
  for (const auto& [name, value] : values) expected[name] = {value};
  EXPECT_EQ(json::parse(Ask("GET", "/settings?path=run.toml").body)["values"], expected);
  std::filesystem::permissions(folder / "run.toml", perms{0644});
  EXPECT_EQ(Ask("PUT", "/settings?path=run.toml&replace=1", {{"command", "true"}}).status, 200);
  EXPECT_THAT(ReadFile(folder / "run.toml"), HasSubstr("\"true\""));
  EXPECT_EQ(std::filesystem::status(folder / "run.toml").permissions(), perms{0600});

  WriteFile(folder / "pyproject.toml", "[project]\n");
  EXPECT_EQ(Ask("PUT", "/settings?path=pyproject.toml&replace=1", values).status, 400);
  EXPECT_EQ(ReadFile(folder / "pyproject.toml"), "[project]\n");
  EXPECT_THAT(Ask("GET", "/settings?path=/dev/zero").body, HasSubstr("not a regular file"));
}

TEST_F(Launching, AChattyProgramEndsWhileNobodyAsksForItsOutput) {
  Start({"sh", "-c", "seq 300000; touch done"}, {{"quiet", "true"}});
  EXPECT_TRUE(Eventually([&] { return std::filesystem::exists(folder / "done"); }));
  EXPECT_EQ(AwaitStatus(), 0);
  EXPECT_THAT(Output(), testing::EndsWith("\n299999\n300000\n"));
  EXPECT_LE(Output().size(), launch::OutputTail::kKeptBytes);
}

TEST_F(Launching, StopAsksEveryProcessThenKillsAndTheTraceIsWhole) {
  Start(Command{"sh", "-c", kStubborn + "exec \"$@\"", "sh"} +
            Job({"launch=7", "finish", "catch=15", "say=ready", "count_signals", "exit=5"}),
        {{"output", "run.wg"}, {"linger", "0"}});
  const os::ProcessWatch stubborn(AwaitStubborn(folder));
  ASSERT_TRUE(Prints("ready"));
  EXPECT_EQ(Ask("POST", "/runs", {{"command", "true"}}).status, 409);
  Ask("POST", "/runs/1/stop");
  EXPECT_TRUE(Prints("signals: 1"));
  EXPECT_TRUE(Prints("see more with"));
  Ask("POST", "/runs/1/stop");
  EXPECT_EQ(AwaitStatus(), 5);
  EXPECT_TRUE(stubborn.Ended());
  const Recorded run(folder / "run.wg");
  EXPECT_EQ(run.TimedKernels(), 7);
  EXPECT_EQ(run.All<store::RunRow>()[0].exit_code, 5);
}

TEST(LaunchedRun, IsKilledAfterItsGrace) {
  const TempDir folder;
  const auto run = launch::Run::Start(
      BuildPath("bin/warpglass"),
      {.command = {"sh", "-c", kStubborn + "trap '' TERM; touch deaf; sleep 600"},
       .folder = folder.path(),
       .output = "run.wg"},
      std::chrono::milliseconds(200));
  run->AwaitStart(std::chrono::minutes(1));
  const os::ProcessWatch stubborn(AwaitStubborn(folder));
  Eventually([&] { return std::filesystem::exists(folder / "deaf"); });
  run->Stop();
  ASSERT_TRUE(Eventually([&] { return run->state().status.has_value(); }));
  EXPECT_TRUE(stubborn.Ended());
  EXPECT_EQ(Recorded(folder / "run.wg").All<store::RunRow>()[0].signal, SIGKILL);
}

TEST_F(Launching, TheButtonsSendTheSignalsThatWereChosen) {
  Start({"sleep", "600"}, {{"toggle-signal", "USR2"}, {"paused", "true"}});
  EXPECT_EQ(Ask("POST", "/runs/1/dump").status, 400);
  EXPECT_EQ(Ask("POST", "/runs/1/toggle").status, 200);
  EXPECT_TRUE(Prints("capture is on."));
}

class EndOfView : public Launching, public testing::WithParamInterface<int> {};

TEST_P(EndOfView, EndsTheRunWithAWholeTrace) {
  Start({"sleep", "600"}, {{"output", "run.wg"}});
  kill(dashboard.child.pid(), GetParam());
  dashboard.child.Wait();
  ended = true;
  const auto whole = [&] {
    return Recorded(folder / "run.wg").All<store::RunRow>()[0].signal == SIGTERM;
  };
  EXPECT_TRUE(GetParam() == SIGKILL ? Eventually(whole) : whole());
}
INSTANTIATE_TEST_SUITE_P(By, EndOfView, testing::Values(SIGINT, SIGKILL));

}  // namespace
}  // namespace wg::test
