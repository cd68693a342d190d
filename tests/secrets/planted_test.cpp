// Plants secrets in arguments of many forms, and looks for them wherever a command line goes. The
// same search must find them after --keep-arguments, so it cannot pass by being blind.
#include <fmt/format.h>

#include "base/shell_words.h"
#include "import/samples.h"
#include "record/stored_command.h"
#include "sql/text.h"
#include "support/traced.h"
#include "team/fixture.h"

namespace wg::test {
namespace {

namespace fs = std::filesystem;

// @ stands for a secret of letters and digits, and # for one of digits.
const std::vector<Command> kForms = {
    {"@"},
    {"--token", "@"},
    {"--token=@"},
    {"--model", "@"},
    {"--model=@"},
    {"--token", "-@"},
    {"--api-key", "--@"},
    {"--api-key", "@", "#"},
    {"--use-auth", "--password", "#"},
    {"--password", "#"},
    {"--pin=#"},
    {"--dbPass", "#.5"},
    {"-password", "#"},
    {"-p@"},
    {"-p", "@"},
    {"-p", "#"},
    {"-t#"},
    {"-vt@"},
    {"-Dkey=@"},
    {"--", "@"},
    {"env", "HF_TOKEN=@"},
    {"env", "AWS_SECRET=#"},
    {"+wandb.entity=@"},
    {"db.password=#"},
    {"--env=A=@"},
    {"@=="},
    {"--login", "@=@"},
    {"--login=@=@"},
    {"https://user:@:@host/a?sig=@"},
    {"--url=s3://@/data.txt"},
    {"data.txt/@"},
    {"-H", "Authorization: Bearer @"},
    {"sh", "-c", "curl --pin # @"},
    {"python", "-c", "login('@')\nrun()"},
    {"--config", R"({"key": "@", "pin": #})"},
    {"\xff@"},
};

struct Planted {
  // Every form once, in an order that depends on `seed`.
  explicit Planted(uint64_t seed) : random(seed) {
    std::vector<Command> forms = kForms;
    std::ranges::shuffle(forms, random);
    for (const Command& form : forms) {
      for (const std::string& pattern : form) words.push_back(Fill(pattern));
      if (random() % 2 == 0) words = words + Command{"--steps", "7", "data.txt"};
    }
  }

  std::string Fill(const std::string& pattern) {
    std::string word;
    for (const char c : pattern) {
      if (c == '@') {
        word += Draw(random() % 2 == 0 ? "abcdefghijklmnopqrstuvwxyz" : "ABCdefGHIjkl0123456789");
      } else {
        word += c == '#' ? Draw("123456789") : std::string(1, c);
      }
    }
    return word;
  }

  std::string Draw(std::string_view letters) {
    std::string secret;
    while (secret.size() < 14) secret += letters[random() % letters.size()];
    secrets.push_back(secret);
    return secret;
  }

  // How many of them `text` holds, as they are or as the Chrome export writes bytes that are not
  // UTF-8.
  size_t FoundIn(const std::string& text) const {
    return std::ranges::count_if(secrets, [&](const std::string& secret) {
      const std::string most = secret.substr(1);  // One letter may pass for a short option.
      return text.find(most) != std::string::npos ||
             text.find(fmt::format("{:02x}", fmt::join(most, ""))) != std::string::npos;
    });
  }

  std::mt19937_64 random;
  Command words;
  std::vector<std::string> secrets;
};

// A file's bytes, and for a trace all its texts unpacked, also those of rows that were amended.
std::string Unpacked(const std::string& path) {
  std::string all = ReadFile(path);
  if (!store::Trace::Recognises(all)) return all;
  const store::Trace trace = store::Trace::Open(path);
  for (uint32_t id = 0; id < trace.text_count(); ++id) all.append(trace.text(id).view) += '\n';
  return all;
}

class PlantedSecrets : public ServerTest {
 protected:
  PlantedSecrets() {
    fs::create_directories(folder_ / "job");
    WriteFile(folder_ / "job/data.txt", "");
    for (const char* name : {"index.html", "app.js", "app.css"}) WriteFile(folder_ / name, " ");
  }

  Outcome Run(const Command& words) {
    RunOptions how = Client({"WARPGLASS_WEB_DIR=" + folder_.path()});
    how.folder = folder_.path();
    Outcome outcome = Warpglass(words, how);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }

  // The words are those of the command, of a child in another folder, and of a child's title.
  static Command JobWith(const Command& words) {
    const char* script = R"(cd job; "$0" push=a exit=0 "$@"; exec -a "app ${*@Q}" "$0" push=b)";
    return Command{"--", "bash", "-c", script, BuildPath("tests/programs/job")} + words;
  }

  // What each place holds, by its name.
  std::map<std::string, std::string> Everywhere(const Command& words, const Command& options) {
    std::map<std::string, std::string> places;
    fs::remove_all(data_);
    key_.clear();
    Start();
    const Command trace = Command{"trace", "--force"} + options;
    Run(trace + Command{"-o", "a.wg", "--save-feed", "a.feed", "--upload", "--upload-wait", "60s"} +
        JobWith(words));
    Run(trace + Command{"-o", "last.wg", "--last", "1h"} + JobWith(words));
    Run({"upload", "last.wg"});
    for (const char* format : {"chrome", "html", "perfetto"}) {
      Run({"export", "a.wg", "--format", format, "-o", format, "--force"});
    }
    Run(Command{"import", "chrome", "last.wg", "-o", "merged.wg", "--force"} + options);
    for (const char* name :
         {"a.wg", "a.feed", "last.wg", "chrome", "html", "perfetto", "merged.wg"})
      places[name] = Unpacked(folder_ / name);
    if (fs::exists(BuildPath("lib/warpglass/duckdb/libduckdb.so"))) {
      Run({"export", "a.wg", "--format", "parquet", "-o", "tables", "--force"});
      places["parquet"] = Run({"sql", "a.wg", "--format", "csv",
                               "FROM read_parquet('tables/*.parquet', union_by_name = true)"})
                              .out;
    }
    Stop();
    places["server"] = OnTheServer();
    return places;
  }

  std::string OnTheServer() const {
    std::string all;
    for (const auto& entry : fs::recursive_directory_iterator(data_)) {
      if (entry.is_regular_file()) all += Unpacked(entry.path());
    }
    return all;
  }

  // As other.json, whose process is named by its command line.
  void WriteChromeTrace(const std::string& line) const {
    WriteFile(folder_ / "other.json",
              R"([{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 1, "dur": 1},
                  {"ph": "M", "name": "process_name", "pid": 1, "args": )" +
                  Fields{{"name", line}}.Json() + "}]");
  }

  // Each has one secret, mostly where the import does not look. Returns their paths.
  Command WriteOtherToolsTraces(Planted& planted) const {
    const std::string event = R"({"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 1, "dur": 1)";
    const std::string list = "[" + event + "}, ", object = R"({"traceEvents": [)" + event + "}], ";
    Command paths;
    for (const std::string& pattern : {
             list + R"({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "a -t @"}}])",
             list + R"({"ph": "M", "name": "process_name", "pid": 2, "args": {"name": "a -t @"}}])",
             list + R"({"ph": "M", "name": "process_labels", "args": {"labels": "a.py @"}}])",
             list + event + R"(, "args": {"command": "app @"}}])",
             list + event + R"(, "cat": "cpu_op", "args": {"argv": ["app", "@"]}}])",
             object + R"("metadata": {"command_line": "app @"}})",
             object + R"("sys.argv": ["app", "@"]})",
             object + R"("note": "python train.py --token @"})",
             object + R"("run": {"how": "sh -c "app @" ", "n": 1}})",
             object + R"("config": {"hf_token": "@"}})",
             object + R"("metadata": {"system": {"env": {"A": "@"}}}})",
         }) {
      paths.push_back(folder_ / fmt::format("{}.json", paths.size()));
      WriteFile(paths.back(), planted.Fill(pattern));
    }
    paths.push_back(folder_ / "other.sqlite");
    WriteFile(paths.back(),
              SqliteFile(Fixture("nsight_systems.sql") +
                         "CREATE TABLE META_DATA_CAPTURE (name, value);"
                         "INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:COMMAND', " +
                         sql::Literal(planted.Fill("app @")) + ");"));
    return paths;
  }
};

TEST(PlantedArguments, NoneOutlivesMaskingInAnyOrder) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const Planted planted(seed);
    const Command words = Command{"app"} + planted.words;
    const std::string line = QuoteForShell(words);
    ASSERT_EQ(planted.FoundIn(line), planted.secrets.size());
    for (const Command& form : {words, Command{line}}) {
      const std::string stored = record::StoredCommand(form, false);
      ASSERT_EQ(planted.FoundIn(stored), 0U) << "seed " << seed << ": " << stored;
    }
  }
}

TEST_F(PlantedSecrets, AreInNoTraceExportOrUpload) {
  for (const uint64_t seed : {1, 2}) {
    const Planted planted(seed);
    for (const auto& [place, text] : Everywhere(planted.words, {})) {
      EXPECT_EQ(planted.FoundIn(text), 0U) << place << ", seed " << seed;
    }
  }
}

TEST_F(PlantedSecrets, AreAllFoundAfterKeepArguments) {
  const Planted planted(1);
  for (const auto& [place, text] : Everywhere(planted.words, {"--keep-arguments"})) {
    if (place == "perfetto") continue;  // It has no command lines.
    if (place == "html") {              // It has the start of each.
      EXPECT_GT(planted.FoundIn(text), 0U);
    } else {
      EXPECT_EQ(planted.FoundIn(text), planted.secrets.size()) << place;
    }
  }
}

TEST_F(PlantedSecrets, AreInNoImport) {
  Planted planted(3);
  std::erase_if(planted.words, [](const std::string& word) { return word[0] == '\xff'; });
  const std::string line = QuoteForShell(Command{"python"} + planted.words);
  WriteChromeTrace(line);
  WriteFile(folder_ / "other.sqlite",
            SqliteFile(Fixture("nsight_systems.sql") +
                       "UPDATE PROCESSES SET name = " + sql::Literal(line) + ";"));
  {
    store::Writer writer(os::File::Create(folder_ / "old.wg", os::IfExists::kRefuse));
    writer.Add(store::RunRow{.command = line, .source = "warpglass 0.1.0"});
    writer.Finish();
  }
  Run(Command{"trace", "--keep-arguments", "-o", "kept.wg"} + JobWith(planted.words));
  Run({"export", "kept.wg", "--format", "chrome", "-o", "kept.json"});
  Run({"trace", "-o", "masked.wg", "--", "true"});
  for (const Command& inputs : std::vector<Command>{{"other.json"},
                                                    {"other.sqlite"},
                                                    {"old.wg"},
                                                    {"kept.json"},
                                                    {"masked.wg", "kept.wg", "old.wg"}}) {
    const Command import = Command{"import", "-o", "out.wg", "--force"} + inputs;
    EXPECT_THAT(Run(import).err, HasSubstr("--keep-arguments"));
    EXPECT_EQ(planted.FoundIn(Unpacked(folder_ / "out.wg")), 0U) << inputs[0];
    Run(import + Command{"--keep-arguments"});
    EXPECT_EQ(planted.FoundIn(Unpacked(folder_ / "out.wg")), planted.FoundIn(line)) << inputs[0];
  }
  EXPECT_EQ(planted.FoundIn(Run({"export", "other.json", "--format", "chrome", "-o", "-"}).out),
            0U);
  // What its owner stored opens whole.
  EXPECT_EQ(planted.FoundIn(Run({"export", "old.wg", "--format", "chrome", "-o", "-"}).out),
            planted.FoundIn(line));
}

TEST_F(PlantedSecrets, AreInNoUploadOfAnotherToolsTraceByEitherRoute) {
  for (const bool by_page : {false, true}) {
    SCOPED_TRACE(by_page);
    Planted planted(4);
    const Command paths = WriteOtherToolsTraces(planted);
    fs::remove_all(data_);
    key_.clear();
    Start();
    for (const std::string& path : paths) {
      const std::string id = by_page ? Drop(path) : Upload({path});
      const HttpAnswer download = Download(id);
      EXPECT_TRUE(download.whole && store::Trace::Recognises(download.body)) << path;
      WriteFile(folder_ / "download", download.body);
      EXPECT_EQ(planted.FoundIn(Unpacked(folder_ / "download")), 0U) << path;
      EXPECT_EQ(planted.FoundIn(OnTheServer()), 0U) << path;
    }
    for (const std::string& path : paths) {
      const size_t before = planted.FoundIn(OnTheServer());
      EXPECT_TRUE(Holds(Upload({path, "--keep-arguments"}), path)) << path;
      EXPECT_EQ(planted.FoundIn(OnTheServer()), before + 1) << path;
    }
    Stop();
  }
}

TEST_F(PlantedSecrets, AnEventsCommandIsKeptOnlyOnRequest) {
  Planted planted(5);
  WriteFile(folder_ / "other.json",
            planted.Fill(R"([{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 1, "dur": 1,
                              "args": {"cmd": "app @", "command": "read", "n": 2}}])"));
  Run({"import", "other.json", "-o", "masked.wg"});
  EXPECT_EQ(Rows(store::Trace::Open(folder_ / "masked.wg"), "ranges", "detail"),
            "cmd=***, command=read, n=2\n");
  Run({"import", "other.json", "-o", "kept.wg", "--keep-arguments"});
  EXPECT_EQ(planted.FoundIn(Unpacked(folder_ / "kept.wg")), 1U);
}

// The kernel names threads after the title's first 15 bytes.
TEST_F(PlantedSecrets, AreInNoThreadsNameAfterATitleIsSet) {
  for (const std::string title : {"app hunter2", "app hunter2 and more", "app -t hunter2"}) {
    fs::remove(folder_ / "a.feed");
    Run({"trace", "--force", "-o", "a.wg", "--save-feed", "a.feed", "--",
         BuildPath("tests/programs/job"), "push=a", "title=" + title, "threads=1", "spin=300"});
    EXPECT_THAT(Unpacked(folder_ / "a.wg") + Unpacked(folder_ / "a.feed"),
                Not(HasSubstr("hunter")));
    EXPECT_THAT(Rows(store::Trace::Open(folder_ / "a.wg"), "threads", "name"), HasSubstr("app\n"));
  }
}

TEST_F(PlantedSecrets, AreNotQuotedFromAServersUrl) {
  MakeKey();
  for (const char* url : {"http://me:hunter2@127.0.0.1:1", "http://127.0.0.1:1/?key=hunter2"}) {
    url_ = url;
    EXPECT_THAT(TryUpload({"a.wg"}).err,
                testing::AllOf(HasSubstr("no password or query"), Not(HasSubstr("hunter2"))));
  }
}

TEST_F(PlantedSecrets, FilesAreJudgedWhereEachProcessRanAndOnlyOnce) {
  Run(Command{"trace", "-o", "a.wg"} + JobWith({"data.txt", "app.js"}));
  Run({"export", "a.wg", "--format", "chrome", "-o", "a.json"});
  Run({"import", "a.json", "-o", "again.wg"});
  for (const char* name : {"a.wg", "again.wg"}) {
    const store::Trace trace = store::Trace::Open(folder_ / name);
    EXPECT_THAT(Rows(trace, "runs", "command"), testing::EndsWith("job '***' app.js\n"));
    EXPECT_THAT(Rows(trace, "processes", "command"), HasSubstr("exit=0 data.txt '***'\n"));
  }
}

TEST_F(PlantedSecrets, NoJobInheritsTheApiKeyAndTheUploadStillWorks) {
  Start();
  const Command look{"--force", "-o", "a.wg", "--", "sh", "-c", "env; cat /proc/$PPID/environ"};
  for (const Command& command : std::vector<Command>{
           {"trace"}, {"counters"}, {"inspect"}, {"trace", "--upload", "--upload-wait", "60s"}}) {
    EXPECT_THAT(Run(command + look).out,
                testing::AllOf(HasSubstr("WARPGLASS_URL"), Not(HasSubstr(key_))))
        << command[0];
  }
  EXPECT_EQ(Total(), "1");
}

TEST_F(PlantedSecrets, AnUploadIsOfTheNewTraceAndOnlyIfTheCommandRan) {
  Start();
  const std::string path = WriteTrace(folder_ / "a.wg", 10);
  const Command upload{"--force", "--upload", "--upload-wait", "60s"};
  EXPECT_EQ(RunProgram(TraceCommand(path, {folder_.path()}, upload), Client()).status, 126);
  for (const Command& more : {Command{}, Command{"--last", "1h"}}) {
    const Command job{"sh", "-c", "sleep 0.3; cd $0; rm a.wg; echo mine > a.wg", folder_.path()};
    const std::string err = RunProgram(TraceCommand(path, job, upload + more), Client()).err;
    const size_t page = err.find("/t/", err.find("uploaded to"));
    ASSERT_NE(page, std::string::npos) << err;
    EXPECT_TRUE(Holds(err.substr(page + 3, 16), folder_ / "a.recovered.wg"));
    fs::remove(folder_ / "a.recovered.wg");
  }
  EXPECT_EQ(Total(), "2");
}

}  // namespace
}  // namespace wg::test
