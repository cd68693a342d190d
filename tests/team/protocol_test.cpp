#include "team/protocol.h"

#include <gtest/gtest.h>

#include <random>

#include "support/paths.h"
#include "team/client/uploader.h"
#include "team/fields.h"

namespace wg::team {
namespace {

os::File FileOf(std::string_view bytes) {
  os::File file = os::File::CreateTemporary("test");
  file.Write(bytes);
  return file;
}

TEST(Checksum, IsCrc64XzHoweverTheBytesAreCut) {
  EXPECT_EQ(FormatChecksum(Prefix().Then("1234").Then("56789").checksum), "995dc9bbdf1939fa");
  EXPECT_EQ(Extend(FileOf("123456789"), Prefix().Then("12"), 100), Prefix().Then("123456789"));
  EXPECT_EQ(ParseChecksum("00000000000000ff"), 255);
  for (const char* wrong :
       {"", "ff", "00000000000000FF", "0x000000000000ff", "100000000000000ff"}) {
    EXPECT_FALSE(ParseChecksum(wrong)) << wrong;
  }
}

TEST(HeadBytes, NeverChangeAsATraceGrows) {
  const std::string trace = test::ReadFile(test::SourcePath("tests/store/fixtures/v1_tour.wg"));
  const std::optional<uint64_t> head = HeadBytes(FileOf(trace));
  ASSERT_TRUE(head);
  std::mt19937 random(1);
  for (int i = 0; i < 300; ++i) {
    std::string prefix = trace.substr(0, i < 2 ? *head - i : random() % trace.size());
    EXPECT_EQ(HeadBytes(FileOf(prefix)), prefix.size() < *head ? std::nullopt : head);
    if (!prefix.empty()) prefix[random() % prefix.size()] ^= 1;
    EXPECT_LE(HeadBytes(FileOf(prefix)).value_or(0), prefix.size());
  }
}

TEST(Fields, ReadBackOrAreRefused) {
  const std::string json =
      Fields{{"a", "x\"\n"}, {"b", int64_t{7}}, {"c", true}, {"d", Fields::Texts{"é"}}}.Json();
  EXPECT_EQ(Fields::Parse(json).Text("a"), "x\"\n");
  EXPECT_EQ(Fields::Parse(json).List("d"), Fields::Texts{"é"});
  EXPECT_EQ(Fields::Parse(Fields{{"a", "caf\xe9"}}.Json()).Text("a"), "caf\uFFFD");
  EXPECT_THROW(Fields::Parse(json).Text("b"), BadFields);
  EXPECT_THROW(Fields::Parse(R"({"n": 18446744073709551615})").Count("n"), BadFields);
  EXPECT_THROW(Fields::Parse("{\"n\":" + std::string(30'000, '[') + std::string(30'000, ']') + "}"),
               BadFields);
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string changed = json;
    changed[random() % json.size()] = static_cast<char>(random());
    try {
      const std::string again = Fields::Parse(changed).Json();
      EXPECT_EQ(Fields::Parse(again).Json(), again);
    } catch (const BadFields&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, 2000);
}

TEST(Backoff, GrowsToALimitAndStartsOver) {
  client::Backoff backoff;
  EXPECT_LE(backoff.NextNs(), 100'000'000);
  for (int i = 0; i < 100; ++i) EXPECT_LE(backoff.NextNs(), 12'800'000'000);
  EXPECT_GE(backoff.NextNs(), 6'400'000'000);
  backoff.Reset();
  EXPECT_LE(backoff.NextNs(), 100'000'000);
}

}  // namespace
}  // namespace wg::team
