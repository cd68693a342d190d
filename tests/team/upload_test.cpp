#include <fmt/core.h>

#include "sqlite/connection.h"
#include "support/relay.h"
#include "team/client/uploader.h"
#include "team/fixture.h"

namespace wg::test {
namespace {

namespace fs = std::filesystem;
using Stage = team::client::Uploader::Stage;

constexpr int kKernelsOfFourParts = 300'000;

class Uploading : public ServerTest {
 protected:
  Uploading() { setenv("no_proxy", "*", 1); }

  std::unique_ptr<team::client::Uploader> UploaderOf(const std::string& path) {
    return std::make_unique<team::client::Uploader>(team::client::Destination{url_, key_},
                                                    os::File::OpenForReading(path),
                                                    team::client::Labels{});
  }
  static std::string IdIn(const std::string& text) {
    return text.substr(text.rfind("/t/") + 3, 16);
  }
  // Returns the id.
  std::string Steps(const std::string& path, int steps) {
    const auto uploader = UploaderOf(path);
    for (int i = 0; i < steps; ++i) uploader->Step(true);
    return IdIn(uploader->page());
  }
  Command Traced(const Command& options, const std::string& script) const {
    return Command{BuildPath("bin/warpglass"), "trace", "--upload", "-o", run_} + options +
           Command{"--", "sh", "-c", script};
  }

  std::string run_ = folder_ / "run.wg";
};

TEST_F(Uploading, SurvivesTwentyKillsOfTheServer) {
  const std::string path = WriteTrace(folder_ / "a.wg", kKernelsOfFourParts);
  Start();
  // The kills are spread over how long each of the requests takes here.
  std::vector<int64_t> step_ns;
  const auto timed = UploaderOf(path);
  for (Stage stage = Stage::kBehind; stage != Stage::kCompleted;) {
    const int64_t start_ns = os::NowNs();
    stage = timed->Step(true);
    step_ns.push_back(os::NowNs() - start_ns);
  }
  ASSERT_GE(step_ns.size(), 6);
  Call("DELETE", "/api/team/traces/" + IdIn(timed->page()));

  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const size_t fatal_step = seed % step_ns.size();
    const auto delay_ns = static_cast<int64_t>(random() % step_ns[fatal_step]);
    const auto uploader = UploaderOf(path);
    Stage stage = Stage::kBehind;
    for (size_t step = 0; step < fatal_step; ++step) stage = uploader->Step(true);
    {
      const std::jthread killer([&] {
        os::SleepNs(delay_ns);
        kill(server_->pid(), SIGKILL);
      });
      EXPECT_THROW(for (;;) stage = uploader->Step(true), net::Unavailable);
    }
    ASSERT_EQ(server_->Wait().status, 128 + SIGKILL);

    Start();
    if (!uploader->page().empty()) {
      const std::string id = IdIn(uploader->page());
      const std::string kept = Get("/api/team/traces/" + id + "/download");
      EXPECT_GE(kept.size(), uploader->acknowledged_bytes());
      EXPECT_TRUE(ReadFile(path).starts_with(kept));
      EXPECT_TRUE(stage == Stage::kBehind || Completes(id));
    }
    const std::string id = Upload({path});
    EXPECT_TRUE(Holds(id, path));
    EXPECT_EQ(Total(), "1");
    EXPECT_EQ(Member(Get("/api/team/projects"), "used_bytes"), std::to_string(fs::file_size(path)));
    Call("DELETE", "/api/team/traces/" + id);
  }
  EXPECT_TRUE(fs::is_empty(data_ + "/traces"));
}

TEST_F(Uploading, SurvivesCutConnectionsLostAnswersAndFlippedBits) {
  const std::string path = WriteTrace(folder_ / "a.wg", kKernelsOfFourParts);
  Start();
  std::mt19937_64 random(1);
  uint64_t until_cut = 1000;
  std::atomic<int> cuts = 0, answers = 0, flips = 0;
  const Relay relay(port_, [&](bool to_server, std::string& piece) {
    if (!to_server) return !piece.starts_with("HTTP/") || ++answers % 2 == 0;
    if (cuts == 6 && flips < 2 && piece.size() > 4096) {
      piece.back() ^= 1;
      ++flips;
    }
    if (cuts == 6) return true;
    if (piece.size() < until_cut) {
      until_cut -= piece.size();
      return true;
    }
    until_cut = random() % (2 << 20);
    ++cuts;
    return false;
  });
  const Outcome outcome = TryUpload({path, "--url", relay.url()});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(Holds(IdIn(outcome.out), path));
  EXPECT_EQ(cuts + flips, 8);
  EXPECT_EQ(Total(), "1");
}

TEST_F(Uploading, DamageIsFoundInAnyPart) {
  const std::string good = WriteTrace(folder_ / "good.wg", kKernelsOfFourParts);
  Start();
  EXPECT_TRUE(Holds(Upload({good}), good));
  for (const size_t at : {size_t{3} << 20, 2 * team::kPartBytes, fs::file_size(good) - 1}) {
    std::string bytes = ReadFile(good);
    bytes[at] ^= 1;
    WriteFile(run_, bytes);
    EXPECT_THAT(TryUpload({run_}).err, HasSubstr("run.wg is damaged in the chunk at byte"));
  }
  EXPECT_EQ(Total(), "1");
}

TEST_F(Uploading, TheSameFileIsOneTraceHoweverItComes) {
  const std::string path = WriteTrace(folder_ / "a.wg", kKernelsOfFourParts);
  Start();
  const std::string id = Steps(path, 2);
  fs::copy(path, folder_ / "renamed.wg");
  const Command again{BuildPath("bin/warpglass"), "upload", folder_ / "renamed.wg"};
  Child first(again, Client()), second(again, Client());
  EXPECT_EQ(IdIn(first.Wait().out), id);
  EXPECT_EQ(IdIn(second.Wait().out), id);
  EXPECT_THAT(TryUpload({path}).err, HasSubstr("was already there"));
  EXPECT_EQ(Total(), "1");
  EXPECT_TRUE(Holds(id, path));
}

TEST_F(Uploading, FilesThatBeginAlikeStayApart) {
  const std::string one = WriteTrace(folder_ / "1.wg", kKernelsOfFourParts, 1);
  const std::string two = WriteTrace(folder_ / "2.wg", kKernelsOfFourParts, 2);
  const std::string cut = folder_ / "cut.wg";
  WriteFile(cut, ReadFile(one).substr(0, 3 << 20));
  Start();
  const std::string id = Steps(one, 3);
  const std::string second = Upload({two, "--tag", "second"});
  EXPECT_TRUE(Holds(second, two));
  EXPECT_TRUE(Holds(Upload({cut}), cut));
  EXPECT_EQ(Upload({one}), id);
  EXPECT_TRUE(Holds(id, one));
  EXPECT_EQ(Total(), "3");
  EXPECT_EQ(Total("?tag=second"), "1");
  Call("DELETE", "/api/team/traces/" + id);
  EXPECT_EQ(Upload({two, "--tag", "again"}), second);
  EXPECT_EQ(Total("?tag=again"), "1");
}

TEST_F(Uploading, AFileThatGrowsMeanwhileIsTakenAsItWas) {
  const std::string bytes = ReadFile(WriteTrace(folder_ / "a.wg", 1000));
  os::File growing = os::File::Create(run_, os::IfExists::kRefuse);
  growing.Write(bytes.substr(0, 2000));
  Start();
  const auto uploader = UploaderOf(run_);
  for (size_t at = 2000; uploader->Step(true) != Stage::kCompleted; ++at) {
    ASSERT_LT(at, 2100);
    growing.Write(bytes.substr(at, 1));
  }
  EXPECT_EQ(Total(), "1");
  EXPECT_EQ(Member(Get("/api/team/traces"), "bytes"), "2000");
  EXPECT_EQ(Member(Get("/api/team/traces"), "cut_short"), "true");
}

TEST_F(Uploading, ACopyOfAFileThatIsBeingStreamedIsTheSameTrace) {
  const std::string whole = WriteTrace(folder_ / "a.wg", 30'000);
  const std::string bytes = ReadFile(whole);
  const auto copy_of = [&](size_t size) {
    WriteFile(folder_ / "copy.wg", bytes.substr(0, size));
    return folder_ / "copy.wg";
  };
  os::File growing = os::File::Create(run_, os::IfExists::kRefuse);
  Start();
  const auto streamer = UploaderOf(run_);
  const auto record_up_to = [&](size_t size) {
    growing.Write(bytes.substr(growing.Size(), size - growing.Size()));
    while (streamer->Step(false) != Stage::kCaughtUp) {
    }
  };
  record_up_to(200'000);
  const std::string id = IdIn(streamer->page());

  // The copy is behind the stream, level with it, and ahead of it.
  EXPECT_EQ(Upload({copy_of(100'000), "--tag", "early"}), id);
  EXPECT_EQ(Member(Get("/api/team/traces?tag=early"), "live"), "true");
  EXPECT_EQ(Upload({run_}), id);
  record_up_to(300'000);
  EXPECT_EQ(Member(Get("/api/team/traces"), "live"), "true");
  EXPECT_EQ(Upload({copy_of(400'000)}), id);
  record_up_to(bytes.size());
  while (streamer->Step(true) != Stage::kCompleted) {
  }
  EXPECT_EQ(Upload({copy_of(400'000)}), id);

  EXPECT_EQ(IdIn(streamer->page()), id);
  EXPECT_EQ(Total(), "1");
  EXPECT_TRUE(Holds(id, whole));
  EXPECT_EQ(Member(Get("/api/team/traces"), "cut_short"), "false");
  EXPECT_EQ(Member(Get("/api/team/projects"), "used_bytes"), std::to_string(bytes.size()));
  EXPECT_TRUE(Eventually(
      [&] { return Member(Get("/api/team/projects/default/kernels"), "total_ns") == "330000"; }));

  // A shorter file that only begins alike is another trace.
  EXPECT_NE(Upload({WriteTrace(folder_ / "other.wg", 100, 2)}), id);
}

TEST_F(Uploading, NoByteOfWhatIsNoTraceLeavesTheMachine) {
  const std::string job = folder_ / "job";
  fs::create_directory(job);
  WriteFile(job + "/train.log", "[2030-01-31 10:00:00] step 1 loss 2.5\n");
  WriteFile(job + "/config.json", R"({"token": "hunter2"})");
  sqlite::Connection(job + "/mlflow.db").RunScript("CREATE TABLE runs (name TEXT)");
  ASSERT_EQ(RunProgram({"tar", "czf", job + "/code.tar.gz", "-C", job, "config.json"}).status, 0);
  Start();
  std::atomic<size_t> sent_bytes = 0;
  const Relay relay(port_, [&](bool, std::string& piece) {
    sent_bytes += piece.size();
    return true;
  });
  for (const Command& options : {Command{}, Command{"--keep-arguments"}}) {
    EXPECT_THAT(TryUpload(options + Command{job, "--url", relay.url()}).err,
                HasSubstr("holds no trace"));
    for (const auto& file : fs::directory_iterator(job)) {
      EXPECT_EQ(TryUpload(options + Command{file.path(), "--url", relay.url()}).status, 1) << file;
    }
  }
  EXPECT_EQ(sent_bytes, 0);
}

TEST_F(Uploading, AFolderOfOtherFormatsIsConvertedAndKeptAsSent) {
  fs::create_directory(folder_ / "runs");
  fs::copy(SourcePath("tests/import/fixtures/pytorch.json"), folder_ / "runs/step.json");
  WriteFile(folder_ / "runs/notes.txt", "hello");
  Start();
  const Outcome outcome = TryUpload({folder_ / "runs"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("notes.txt is passed over"));
  const std::string id = IdIn(outcome.out);
  EXPECT_TRUE(Holds(id, folder_ / "runs/step.json"));
  EXPECT_EQ(Call("GET", "/api/traces/" + id + "/views/kernels").status, 200);
  EXPECT_EQ(TryUpload({folder_ / "runs/notes.txt"}).status, 1);
}

TEST_F(Uploading, ADamagedFileIsRefusedAndHarmsNoOther) {
  const std::string good = WriteTrace(folder_ / "good.wg", 1000);
  std::string bytes = ReadFile(good);
  bytes[bytes.size() / 2] ^= 1;
  WriteFile(folder_ / "bad.wg", bytes);
  Start();
  const std::string id = Upload({good});
  for (const char* name : {"bad.wg", "bad.wg"}) {
    const Outcome outcome = TryUpload({folder_ / name, "--keep-arguments"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(std::string("the server refused it: ") + name));
    EXPECT_THAT(outcome.err, Not(HasSubstr(data_)));
  }
  // Only another client would send this.
  const std::string json = R"({"hello": 1})";
  const std::string refused = SendBytes("bad.json", json, json.size());
  EXPECT_TRUE(Eventually([&] { return Member(Finish(refused, json).body, "state") == "failed"; }));
  EXPECT_THAT(Member(Get("/api/uploads/" + refused), "problem"), testing::StartsWith("bad.json"));
  EXPECT_EQ(Total(), "1");
  EXPECT_TRUE(Holds(id, good));
  EXPECT_EQ(Member(Get("/api/team/projects"), "used_bytes"), std::to_string(bytes.size()));

  // Nor does one that rots on the server's disk come back as if it were whole.
  WriteFile(data_ + "/traces/" + id + ".sent", bytes);
  EXPECT_FALSE(Call("GET", "/api/team/traces/" + id + "/download").whole);
}

TEST_F(Uploading, AWriteThatFailsIsRefusedAndResumesLater) {
  const std::string small = WriteTrace(folder_ / "small.wg", 100, 2);
  const std::string large = WriteTrace(folder_ / "large.wg", kKernelsOfFourParts);
  Start({}, {"prlimit", "--fsize=3000000"});
  const std::string id = Upload({small});
  const Outcome outcome = TryUpload({large});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot store the data"));
  EXPECT_TRUE(Holds(id, small));
  Start();
  EXPECT_TRUE(Holds(Upload({large}), large));
  EXPECT_EQ(Total(), "2");
}

TEST_F(Uploading, AFullDiskIsRefusedAndHarmsNoOther) {
  // The server gets a small disk in a mount namespace of its own.
  const std::string mount = R"(mount -t tmpfs -o size=12m none "$0")";
  fs::create_directory(data_);
  if (RunProgram({"unshare", "-rm", "sh", "-c", mount, data_}).status != 0) {
    GTEST_SKIP() << "this system lets no user mount a tmpfs";
  }
  MakeKey();
  fs::copy(data_, folder_ / "seed");
  Start({"--keep-free", "0"}, {"unshare", "-rm", "sh", "-c",
                               mount + R"( && cp "$0"/../seed/*.db "$0" && exec "$@")", data_});
  const std::string small = WriteTrace(folder_ / "small.wg", 100, 2);
  const std::string large = WriteTrace(folder_ / "large.wg", kKernelsOfFourParts);
  const std::string id = Upload({small});
  const std::string partial = Steps(large, 2);
  const std::string filler = fmt::format("/proc/{}/root{}/filler", server_->pid(), data_);
  EXPECT_THAT(RunProgram({"dd", "if=/dev/zero", "bs=4096", "count=4000", "of=" + filler}).err,
              HasSubstr("No space left"));

  for (const std::string& path : {large, WriteTrace(folder_ / "new.wg", 200)}) {
    const Outcome outcome = TryUpload({path});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("disk is full"));
  }
  EXPECT_TRUE(Holds(id, small));
  fs::remove(filler);
  EXPECT_EQ(Upload({large}), partial);
  EXPECT_TRUE(Holds(partial, large));
}

TEST_F(Uploading, LimitsRefuseBeforeAnyByteIsSent) {
  Start({"--max-upload", "100kB", "--project-quota", "150kB"});
  EXPECT_THAT(TryUpload({WriteTrace(folder_ / "a.wg", 5000)}).err, HasSubstr("for one upload"));
  const std::string id = Upload({WriteTrace(folder_ / "b.wg", 3500)});
  EXPECT_THAT(TryUpload({WriteTrace(folder_ / "c.wg", 3501)}).err, HasSubstr("of its quota"));
  EXPECT_EQ(Total(), "1");
  Call("DELETE", "/api/team/traces/" + id);
  Upload({folder_ / "c.wg"});

  // A live upload does not say how large it will be.
  const auto live = UploaderOf(folder_ / "a.wg");
  live->Step(false);
  EXPECT_THAT([&] { live->Step(false); },
              testing::ThrowsMessage<Error>(HasSubstr("for one upload")));
}

TEST_F(Uploading, AJobIsLiveOnTheServerWhileItRuns) {
  Start();
  const std::string go = folder_ / "go";
  Child job(Traced({"--name", "nightly", "--tag", "ci", "--upload-wait", "60s"},
                   "until [ -e " + go + " ]; do sleep 0.05; done; echo out; exit 3"),
            Client());
  ASSERT_TRUE(Eventually([&] { return Total("?name=nightly&tag=ci") == "1"; }));
  const std::string listed = Get("/api/team/traces");
  EXPECT_EQ(Member(listed, "live"), "true");
  WriteFile(go, "");
  const Outcome outcome = job.Wait();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "out\n");
  EXPECT_THAT(outcome.err, Not(HasSubstr("left running")));
  const std::string id = Member(listed, "id");
  EXPECT_THAT(outcome.err, testing::EndsWith("uploaded to " + url_ + "/#/t/" + id + "\n"));
  EXPECT_TRUE(Completes(id));
  EXPECT_TRUE(Holds(id, run_));
  EXPECT_EQ(Upload({run_}), id);
}

TEST_F(Uploading, ARevokedKeyIsToldWhileTheJobRuns) {
  Start();
  Admin({"key", "revoke", "1"});
  // The job ends only once the message is in the file that has warpglass's standard error.
  const std::string log = folder_ / "log";
  for (const Command& options : {Command{"-q"}, Command{"--force", "--last", "10s"}}) {
    const Outcome outcome = RunProgram(
        Command{"sh", "-c", R"(exec "$@" 2>"$0")", log} +
            Traced(options, "until grep -q revoked " + log + "; do sleep 0.05; done; exit 3"),
        Client());
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(ReadFile(log), HasSubstr("The job goes on, and is recorded to " + run_));
  }
}

TEST_F(Uploading, AJobThatIsKilledIsStillUploadedWhole) {
  Start();
  const Child job(Traced({}, "sleep 600"), Client());
  ASSERT_TRUE(Eventually([&] { return Total() == "1"; }));
  kill(-job.pid(), SIGKILL);
  const std::string id = Member(Get("/api/team/traces"), "id");
  EXPECT_TRUE(Completes(id));
  EXPECT_TRUE(Holds(id, run_));
}

TEST_F(Uploading, ADeadOrSilentServerLeavesTheJobAloneAndSaysHowToFinish) {
  Start();
  const Port dead, silent;
  silent.Listen();
  // With a dead server, waiting its ten minutes would fail the test.
  for (const auto& [url, wait] : {std::pair(dead.url(), "10m"), std::pair(silent.url(), "100ms")}) {
    const Outcome outcome =
        RunProgram(Traced({"--force", "-q", "--upload-wait", wait}, "echo out; exit 3"),
                   Client({"WARPGLASS_URL=" + url}));
    EXPECT_EQ(outcome.status, 3);
    EXPECT_EQ(outcome.out, "out\n");
    EXPECT_THAT(outcome.err, testing::EndsWith("Finish it with: warpglass upload " + run_ + "\n"));
    EXPECT_TRUE(Holds(Upload({run_}), run_));
  }
}

}  // namespace
}  // namespace wg::test
