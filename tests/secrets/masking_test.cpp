#include <gmock/gmock.h>

#include <random>

#include "base/masked_command.h"
#include "base/shell_words.h"
#include "record/stored_command.h"
#include "support/paths.h"
#include "support/run.h"

namespace wg::test {
namespace {

class Masking : public testing::Test {
 protected:
  Masking() { WriteFile(folder_ / "train.py", ""); }

  // Without quotes, to be easier to read.
  std::string Masked(const std::string& line) const {
    std::string masked = MaskCommandLine(line, folder_.path());
    std::erase(masked, '\'');
    return masked;
  }

  TempDir folder_;
};

TEST_F(Masking, KeepsTheProgramOptionNamesNumbersAndFiles) {
  for (const char* line :
       {"python -u train.py --lr 3e-4 --epochs=10 --bias -0.5 --fp16 --useCudaGraph",
        "/opt/app --input=train.py . / - -- 7", "app model.depth=12 +data=train.py ~seed=1",
        "vllm --max-tokens 128 --pin-memory --tokenizer train.py --num-passes 2 --no-auth -p 80"}) {
    EXPECT_EQ(Masked(line), line);
  }
}

TEST_F(Masking, MasksAllElse) {
  for (const auto& [line, masked] : std::vector<std::pair<std::string, std::string>>{
           {"app word absent.py --model gpt --to=https://u:p@h",
            "app *** *** --model *** --to=***"},
           {"app -phunter -t1234 -xvf -ftrain.py -9x", "app -p*** -t*** -x*** -f*** ***"},
           {"env A=b N=2 HF_TOKEN=1 c2VjcmV0cw== a:b=c", "env A=*** N=2 HF_TOKEN=*** *** ***"},
           {"sh -c 'python train.py --token x' '{\"a\": 1}'", "sh -c *** ***"},
           {"app 1234567890123456 0x1f 1e12345 -p 123456", "app *** *** *** -p ***"},
           {"app --x93k2j4l5 '--a b' -----BEGIN", "app *** *** ***"},
           {"app -u Pa55=word --db=Pa55=word --fp16 lr=1", "app -u *** --db=*** --fp16 lr=1"},
           {"KEY=abc ./app", "KEY=*** ***"}}) {
    EXPECT_EQ(Masked(line), masked);
  }
}

TEST_F(Masking, NothingIsKeptAfterAnOptionNamedLikeASecret) {
  for (const auto& [line, masked] : std::vector<std::pair<std::string, std::string>>{
           {"app --password 1234 --pin=1 --n 2", "app --password *** --pin=*** --n 2"},
           {"app --key-file train.py --apiKey=train.py", "app --key-file *** --apiKey=***"},
           {"app --token --abc 5 --secret -x", "app --token *** 5 --secret ***"},
           {"app --use-auth --password 1234", "app --use-auth *** ***"},
           {"app --api-key 12 34 train.py 5", "app --api-key *** *** train.py 5"},
           {"app -token 1234 -v password 99", "app -t*** *** -v *** ***"},
           {"app -password train.py --use-auth --key train.py", "app -p*** *** --use-auth *** ***"},
           {"app --env=DB_PASS=1 db.password=2", "app --env=*** db.password=***"}}) {
    EXPECT_EQ(Masked(line), masked);
  }
}

TEST_F(Masking, WithNoFolderNothingIsAFile) {
  EXPECT_EQ(MaskCommandLine("app / 3", std::nullopt), "app '***' 3");
}

TEST_F(Masking, ATitleIsTakenApartButAProgramWithASpaceIsNot) {
  const Command title{"python train.py --token abc -n 2", "", ""};
  EXPECT_EQ(MaskArguments(title, folder_.path()),
            (Command{"python", "train.py", "--token", "***", "-n", "2"}));
  WriteFile(folder_ / "my app", "");
  EXPECT_EQ(MaskArguments(Command{"./my app"}, folder_.path()), Command{"./my app"});
}

TEST_F(Masking, ANameIsMaskedOnlyIfItIsACommandLine) {
  for (const char* label :
       {"GPU 0", "/gpu:0/stream:all Compute", "thread 12 (python3)", "/device:GPU:0 (pid 1)",
        "rank=0 host=a", "Bob's loader - 2", "GPU 0 -> host"}) {
    EXPECT_EQ(MaskIfCommandLine(label, std::nullopt), label);
    EXPECT_EQ(record::StoredThreadName(label, "python"), label);
  }
  EXPECT_EQ(MaskIfCommandLine("/opt/app abc", std::nullopt), "/opt/app '***'");
  EXPECT_EQ(record::StoredThreadName("app --pin 1234", "app"), "app --pin '***'");
  EXPECT_EQ(record::StoredThreadName("app hunter2hunt", "app"), "app");
}

TEST(ShellWords, SplittingUndoesQuoting) {
  const Command words{"a", "", "it's", "x \"y\"\\\n", "--b=$c"};
  EXPECT_EQ(SplitShellWords(QuoteForShell(words)), words);
  EXPECT_EQ(SplitShellWords(R"( "a \" b"  c\ d 'open)"), (Command{"a \" b", "c d", "open"}));
}

TEST(ShellWords, ATypedCommandMeansWhatItWouldToAShellOrIsRefused) {
  for (const char* line : {R"(a "x\ny \$ \\" b~ \| '$*')", "a \\\n b\\\nc ''"}) {
    std::string words;
    for (const std::string& word : SplitTypedCommand(line)) words += "[" + word + "]";
    EXPECT_EQ(words, RunProgram({"sh", "-c", std::string("printf '[%s]' ") + line}).out);
  }
  for (const char* line : {"a | b", "a>b", "a && b", "a $HOME", "~/a", "a *.py", "a 'b", "a \"b"})
    EXPECT_THROW(SplitTypedCommand(line), UsageError) << line;

  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    Command words(1 + random() % 3);
    for (std::string& word : words) {
      while (random() % 5 != 0) word += "a '\"\\\n$~|*="[random() % 11];
    }
    ASSERT_EQ(SplitTypedCommand(QuoteForShell(words)), words);
  }
}

}  // namespace
}  // namespace wg::test
