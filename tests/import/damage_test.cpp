#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "import/json/values.h"
#include "import/samples.h"

namespace wg::test {
namespace {

using testing::HasSubstr;

// One line each, with a name that is written as given.
std::string Kernel(std::string_view name) {
  return fmt::format(
      R"({{"ph": "X", "cat": "kernel", "name": "{}", "ts": 1, "dur": 2, "args": {{"stream": 7}}}})",
      name);
}
std::string Around(const std::string& event) {
  return "{\"traceEvents\": [\n" + Kernel("a") + ",\n" + event + ",\n" + Kernel("z") + "\n]}";
}

TEST(DamagedJson, UnescapedQuotesAreKeptAndPlaced) {
  for (const char* name :
       {R"(say "hi")", R"(one " quote)", R"(f("x", "y"))", R"(ends\)", R"(map{"k"} 2)"}) {
    const store::Trace trace = ImportBytes(Around(Kernel(name)));
    EXPECT_EQ(Rows(trace, "kernels", "name,stream"), fmt::format("a|7\n{}|7\nz|7\n", name));
    EXPECT_THAT(Rows(trace, "diagnostics", "code,message"),
                testing::ContainsRegex("repaired_json.* At line 3 \\(byte 103\\)"));
  }
}

TEST(DamagedJson, OddBytesInNamesStay) {
  const store::Trace trace =
      ImportBytes(Around(Kernel("b\xff\x01\n\\\"\\u001b\\ud83d\\ude80 C:\\Users")));
  EXPECT_EQ(Rows(trace, "kernels", "name"), "a\nb\xff\x01\n\"\x1b🚀 C:\\Users\nz\n");
}

TEST(DamagedJson, OnlyTheBrokenEventIsLost) {
  for (const char* broken :
       {R"({"ph": "X", "name": "k, "ts": 1, "args": {"x": {}}})", R"({"ph": "X" "ts": 1})",
        R"({"ph": "X", "ts": [1})", "@@@", R"({"ph": "X", "na)"}) {
    const store::Trace trace = ImportBytes(Around(broken));
    EXPECT_EQ(Rows(trace, "kernels", "name"), "a\nz\n") << broken;
    EXPECT_THAT(Rows(trace, "diagnostics", "code,message"),
                testing::ContainsRegex("_json.* At line 3 "))
        << broken;
  }
}

TEST(DamagedJson, ABrokenHeaderCostsNoEvent) {
  const store::Trace trace =
      ImportBytes(R"({"INFO": [1 2 "], "traceEvents": [)" + Kernel("a") + "]}");
  EXPECT_EQ(Rows(trace, "kernels", "name"), "a\n");
  EXPECT_THAT(Rows(trace, "diagnostics", "code"), HasSubstr("broken_json"));
}

TEST(DamagedJson, ASecondDocumentIsReported) {
  const store::Trace trace = ImportBytes(Around(Kernel("m")) + Around(Kernel("n")));
  EXPECT_EQ(Rows(trace, "kernels", "name"), "a\nm\nz\n");
  EXPECT_THAT(Rows(trace, "diagnostics", "message"), HasSubstr("More text follows"));
}

TEST(DamagedJson, WhatProfilersWriteByMistakeIsTaken) {
  const store::Trace trace = ImportBytes(Around(
      R"({"ph": "X", "cat": "kernel", "name": "k", "ts": 1, "dur": 0, "args": {"GB/s": inf, "group": , "stream": 3,}})"));
  EXPECT_EQ(Rows(trace, "kernels", "name,stream"), "a|7\nk|3\nz|7\n");
}

TEST(DamagedJson, ACutAnywhereKeepsTheWholeEventsBeforeIt) {
  const std::string text = Around(Kernel("m"));
  const size_t event_bytes = Kernel("m").size() + 2;
  const size_t first_end = text.find("}}") + 2;
  for (size_t size = first_end; size < text.size(); ++size) {
    const store::Trace trace = ImportBytes(text.substr(0, size));
    EXPECT_EQ(trace.RowCount(store::TableId::kernels), 1 + (size - first_end) / event_bytes)
        << size;
    EXPECT_THAT(Rows(trace, "diagnostics", "code,message"),
                testing::ContainsRegex("cut_short.* At line"))
        << size;
  }
}

TEST(DamagedJson, GzipThatIsCutOrChanged) {
  std::string text = "[";
  for (int i = 0; i < 2000; ++i) text += Kernel(std::to_string(i)) + ",";
  std::string packed = Gzip(text);
  const store::Trace trace = ImportBytes(packed.substr(0, packed.size() / 2));
  EXPECT_GT(trace.RowCount(store::TableId::kernels), 500);
  EXPECT_THAT(Rows(trace, "diagnostics", "code"), HasSubstr("cut_short"));
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT([&] { ImportBytes(packed); },
              testing::ThrowsMessage<Error>(HasSubstr("gzip data is wrong")));
}

TEST(DamagedJson, ALongValueBesideTheEventsIsPassedOver) {
  const store::Trace trace =
      ImportBytes(R"({"stackFrames": {"a": "\"}]", "b": ")" + std::string(17 << 20, 'x') +
                  R"("}, "traceEvents": [)" + Kernel("a") + "]}");
  EXPECT_EQ(Rows(trace, "kernels", "name"), "a\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code"), "no_call\n");
}

TEST(JsonNumbers, AreExactInEverySpelling) {
  using import::json::ScaledOf;
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const auto ns = static_cast<int64_t>(random() >> (2 + random() % 62));
    const std::string micros = fmt::format("{}.{:03}", ns / 1000, ns % 1000);
    const std::string digits = std::to_string(ns);
    EXPECT_EQ(ScaledOf(micros, 3), ns);
    EXPECT_EQ(ScaledOf("\"-" + micros + "\"", 3), -ns);
    EXPECT_EQ(ScaledOf(micros + "4999", 3), ns);
    EXPECT_EQ(ScaledOf(micros + "5", 3), ns + 1);
    EXPECT_EQ(ScaledOf(fmt::format("0.{}E{:+}", digits, std::ssize(digits) - 3), 3), ns);
  }
  for (const char* none : {"", "-", "1e", "1x", "null", "inf", "1e400", "9223372036854775.808"}) {
    EXPECT_EQ(ScaledOf(none, 3), store::kNull) << none;
  }
}

}  // namespace
}  // namespace wg::test
