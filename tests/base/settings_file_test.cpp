#include "base/settings_file.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "base/error.h"

namespace wg {
namespace {

using testing::HasSubstr;
using Settings = std::map<std::string, std::vector<std::string>>;

Settings Read(std::string_view text) {
  Settings settings;
  ReadSettings(text, "team.toml", [&](const std::string& key, const auto& values) {
    if (key == "wrong") throw UsageError("it is not taken.");
    settings[key] = values;
  });
  return settings;
}

std::string Refusal(std::string_view text) {
  try {
    Read(text);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "";
}

TEST(SettingsFile, ValuesAreThoseOfTheStandard) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {R"("run#1.wg" # nightly)", {"run#1.wg"}},
      {R"('C:\new, [old]')", {R"(C:\new, [old])"}},
      {R"("a\tb \"c\" \u00e9")", {"a\tb \"c\" é"}},
      {"\"\"\"\none \\\n  line\"\"\"", {"one line"}},
      {R"("")", {""}},
      {"1_000", {"1000"}},
      {"0x10", {"16"}},
      {"1.5", {"1.5"}},
      {"false", {"false"}},
      {"[\n  'a', # first\n  \"b,c\",\n]", {"a", "b,c"}},
      {"[]", {}}};
  for (const auto& [written, values] : cases) {
    EXPECT_EQ(Read("key = " + written), (Settings{{"key", values}})) << written;
  }
  EXPECT_EQ(Read("\xEF\xBB\xBF\"a-b\"=1\r\n"), (Settings{{"a-b", {"1"}}}));
}

TEST(SettingsFile, ARefusalNamesTheFileTheLineAndTheKey) {
  for (const std::string line :
       {"name = bare", "name =\xC2\xA0\"run\"", "name = \"open", "name = “curly”", "name = 1,5",
        "name = 2026-01-01", "name = {a = 1}", "name = [[1]]", "name = \"a\\u0000\"",
        "name.part = 1"}) {
    EXPECT_THAT(Refusal("first = 1\n\n" + line + "\nlast = 2\n"),
                HasSubstr("team.toml, line 3, at 'name':"))
        << line;
  }
  EXPECT_THAT(Refusal("name = 1\nname = 2"), HasSubstr("line 2, at 'name'"));
  EXPECT_THAT(Refusal("[trace]\nname = 1"), HasSubstr("line 1, at 'trace'"));
  EXPECT_EQ(Refusal("\nwrong = 1"), "team.toml, line 2, at 'wrong': it is not taken.");
  EXPECT_THAT(Refusal({"\xFF\xFEn\0=\0\x31\0", 8}), HasSubstr("saved as UTF-8"));
}

TEST(SettingsFile, ItsSizeAndDepthAreBounded) {
  EXPECT_THAT(Refusal(std::string(kMaxSettingsBytes + 1, ' ')), HasSubstr("is over"));
  EXPECT_THAT(Refusal("a = " + std::string(kMaxSettingsBytes - 4, '[')), HasSubstr("line 1"));
  std::string dotted = "a";
  for (int dots = 0; dots < 2000; ++dots) dotted += ".a";
  EXPECT_THAT(Refusal(dotted + "=1"), HasSubstr("line 1"));
  EXPECT_THAT(Refusal(dotted + ".a=1"), HasSubstr("over 2000 dots"));
}

TEST(SettingsFile, AnyTextSurvivesInQuotes) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text, written;
    for (size_t count = random() % 12; count > 0; --count) {
      const std::string piece =
          std::array{"#", "\"", "'", "\\", " ", "=", ",", "[", "]", "é", "a"}[random() % 11];
      text += piece;
      written += piece == "\"" || piece == "\\" ? "\\" + piece : piece;
    }
    ASSERT_EQ(Read("key = \"" + written + "\" # '\"\n"), (Settings{{"key", {text}}})) << written;
  }
}

TEST(SettingsFile, DamageIsReadOrRefusedWithItsLine) {
  const std::string whole =
      "# Ours\noutput = \"run.%h.wg\"\nskip = 1_000\ntag = ['a', \"b\"]\nquiet = true\n";
  const std::string_view letters = "\"'[]{}=#.,\\_-+:0exT \r\n\xC2\xA0\xFF";
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = whole;
    for (size_t count = 1 + random() % 3; count > 0; --count) {
      text.replace(random() % text.size(), random() % 2, 1, letters[random() % letters.size()]);
    }
    const std::string refusal = Refusal(text.substr(0, text.size() - random() % 20));
    refused += refusal.empty() ? 0 : 1;
    ASSERT_TRUE(refusal.empty() || refusal.starts_with("team.toml, line ")) << refusal;
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(1000), testing::Lt(5000)));
}

}  // namespace
}  // namespace wg
