// A trace that was saved another way gives the same rows in every table.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>

#include "import/json/scanner.h"
#include "import/json/values.h"
#include "import/samples.h"

namespace wg::test {
namespace {

using import::json::Scanner;

std::string Joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : std::string(separator)) + part;
  return text;
}

std::string Replaced(std::string_view text, char from, std::string_view to) {
  std::string changed;
  for (const char letter : text) changed += letter == from ? to : std::string_view(&letter, 1);
  return changed;
}

// With every object's keys shuffled, and `space` wherever one is allowed.
std::string Rewritten(Scanner& scanner, const std::string& space, std::mt19937& random) {
  std::vector<std::string> parts;
  const char open = scanner.Peek();
  if (open == '{') {
    scanner.Members([&](std::string_view key) {
      parts.push_back(
          fmt::format("\"{0}\"{1}:{1}{2}", key, space, Rewritten(scanner, space, random)));
    });
    std::ranges::shuffle(parts, random);
  } else if (open == '[') {
    scanner.Elements([&] { parts.push_back(Rewritten(scanner, space, random)); });
  } else {
    return std::string(scanner.Value());
  }
  return open + space + Joined(parts, space + "," + space) + space + (open == '{' ? '}' : ']');
}

template <class Unit>
std::string Encoded(std::basic_string_view<Unit> text, bool big_endian) {
  std::string bytes;
  for (const Unit unit : text) {
    for (size_t i = 0; i < sizeof(Unit); ++i) {
      bytes += static_cast<char>(unit >> 8 * (big_endian ? sizeof(Unit) - 1 - i : i));
    }
  }
  return bytes;
}

class SavedOtherwise : public testing::TestWithParam<const char*> {
 protected:
  SavedOtherwise() {
    Scanner scanner(text_);
    scanner.Members([&](std::string_view key) {
      if (key == "traceEvents")
        return scanner.Elements([&] { events_.emplace_back(scanner.Value()); });
      header_ += fmt::format("\"{}\":{},", key, scanner.Value());
    });
  }

  std::string Document(const std::vector<std::string>& events) const {
    return "{" + header_ + "\"traceEvents\":[" + Joined(events, ",") + "]}";
  }

  // Each half with its time.
  std::vector<std::pair<int64_t, std::string>> Halves(bool ends_have_names) const {
    std::vector<std::pair<int64_t, std::string>> halves;
    for (const std::string& event : events_) {
      std::map<std::string_view, std::string_view> members;
      Scanner scanner(event);
      scanner.Members([&](std::string_view key) { members[key] = scanner.Value(); });
      if (members["ph"] != "\"X\"") {
        halves.emplace_back(0, event);
        continue;
      }
      const int64_t start_ns = import::json::ScaledOf(members["ts"], 3);
      const int64_t end_ns = start_ns + import::json::ScaledOf(members["dur"], 3);
      std::string begin = R"({"ph":"B")";
      for (const auto& [key, value] : members) {
        if (key != "ph" && key != "dur") begin += fmt::format(",\"{}\":{}", key, value);
      }
      halves.emplace_back(start_ns, begin + "}");
      halves.emplace_back(
          end_ns,
          fmt::format(R"({{"ph":"E","pid":{},"tid":{},"ts":{}e-3,"name":{}}})", members["pid"],
                      members["tid"], end_ns, ends_have_names ? members["name"] : "null"));
    }
    return halves;
  }

  void ExpectSame(const std::string& bytes) const {
    EXPECT_EQ(AllRows(ImportBytes(bytes)), expected_);
  }
  void ExpectSame(const std::vector<std::pair<int64_t, std::string>>& halves) const {
    std::vector<std::string> events;
    events.reserve(halves.size());
    for (const auto& [time_ns, event] : halves) events.push_back(event);
    ExpectSame(Document(events));
  }

  const std::string text_ = Fixture(GetParam());
  const std::string expected_ = AllRows(ImportBytes(text_));
  std::string header_;
  std::vector<std::string> events_;
  std::mt19937 random_{1};
};

TEST_P(SavedOtherwise, MarkLineEndsAndGzip) {
  ExpectSame("\xEF\xBB\xBF" + text_);
  ExpectSame(Replaced(text_, '\n', "\r\n"));
  ExpectSame(std::string(10'000, ' ') + text_);
  ExpectSame(Gzip(text_));
  ExpectSame(Gzip(text_.substr(0, 99)) + Gzip(text_.substr(99)) + std::string(512, '\0'));
}

// Long runs of spaces move the edge of the reader's window through the text.
TEST_P(SavedOtherwise, SpacingAndKeyOrder) {
  for (size_t spaces = 0; spaces < 40; ++spaces) {
    Scanner scanner(text_);
    ExpectSame(Rewritten(scanner, spaces == 0 ? "" : "\n" + std::string(spaces, '\t'), random_));
  }
}

TEST_P(SavedOtherwise, EventOrder) {
  for (int round = 0; round < 20; ++round) {
    std::ranges::shuffle(events_, random_);
    ExpectSame(Document(events_));
  }
}

TEST_P(SavedOtherwise, BeginAndEndPairs) {
  for (const bool named : {false, true}) {
    auto halves = Halves(named);
    ExpectSame(halves);
    std::ranges::sort(halves, {}, [](const auto& half) {
      return std::pair(half.first, half.second.starts_with(R"({"ph":"E")"));
    });
    ExpectSame(halves);
    for (int round = 0; named && round < 20; ++round) {
      std::ranges::shuffle(halves, random_);
      ExpectSame(halves);
    }
  }
}

TEST_P(SavedOtherwise, BareListsThatNeverClose) {
  const std::string bare = AllRows(ImportBytes("[" + Joined(events_, ",") + "]"));
  for (const std::string& text : {"[" + Joined(events_, ","), "[" + Joined(events_, ",") + ",\n",
                                  "[" + Joined(events_, ",") + ",]", Joined(events_, "\n")}) {
    EXPECT_EQ(AllRows(ImportBytes(text)), bare);
  }
  EXPECT_EQ(Rows(ImportBytes(Joined(events_, "\n")), "copies"), Rows(ImportBytes(text_), "copies"));
}

INSTANTIATE_TEST_SUITE_P(, SavedOtherwise, testing::Values("pytorch.json", "jax.json"));

TEST(SavedAsWideText, GivesTheSameNames) {
  const std::u16string_view utf16 = u"\uFEFF[{\"ph\":\"i\",\"ts\":1,\"name\":\"é€🚀\"}]";
  const std::u32string_view utf32 = U"\uFEFF[{\"ph\":\"i\",\"ts\":1,\"name\":\"é€🚀\"}]";
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(Rows(ImportBytes(Encoded(utf16, big_endian)), "marks", "name"), "é€🚀\n");
    EXPECT_EQ(Rows(ImportBytes(Encoded(utf32, big_endian)), "marks", "name"), "é€🚀\n");
    EXPECT_EQ(Rows(ImportBytes(Gzip(Encoded(utf16, big_endian))), "marks", "name"), "é€🚀\n");
    EXPECT_THAT([&] { ImportBytes(Encoded(utf16.substr(1), big_endian)); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("with a byte-order mark")));
  }
}

// The name spans several of the reader's blocks, whose edges fall inside pairs of surrogates.
TEST(SavedAsWideText, KeepsEveryCharacterOfALongText) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    std::u16string wide = u"\uFEFF[{\"ph\":\"i\",\"ts\":1,\"name\":\"";
    std::string name;
    for (size_t count = 1 + random() % 9000; count > 0; --count) {
      const size_t pick = random() % 3;
      wide += std::array{u"a", u"€", u"🚀"}[pick];
      name += std::array{"a", "€", "🚀"}[pick];
    }
    wide += u"\"}]";
    EXPECT_EQ(Rows(ImportBytes(Encoded<char16_t>(wide, round % 2 == 0)), "marks", "name"),
              name + "\n");
  }
}

TEST(SavedAsWideText, HalfAPairOfSurrogatesIsRefusedByName) {
  std::u16string wide = u"\uFEFF[\"?\"]";
  wide[3] = 0xD800;
  EXPECT_THAT([&] { ImportBytes(Encoded<char16_t>(wide, false)); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("is marked as UTF-16")));
}

}  // namespace
}  // namespace wg::test
