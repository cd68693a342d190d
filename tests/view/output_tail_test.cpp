#include "launch/output_tail.h"

#include <gmock/gmock.h>

#include <random>

#include "base/inert.h"

namespace wg::launch {
namespace {

std::string Shown(std::string_view bytes) {
  OutputTail tail;
  tail.Append(bytes);
  return tail.Text();
}

TEST(OutputTail, StaysText) {
  EXPECT_EQ(Shown("\x1b[1;31mred\x1b[0m\té\r\n"), "red\té\n");
  EXPECT_EQ(Shown("\xff\x1b]0;title\a\xe2\x80\xae"), "\\xff\\x1b]0;title\\x07\\u202e");
  EXPECT_EQ(Shown("start\n 10%\r 50%\r100%\r\r\nend\r"), "start\n100%\nend");
}

TEST(OutputTail, KeepsTheLastWholeLines) {
  OutputTail tail;
  tail.Append("first\n");
  for (int i = 0; i < 100'000; ++i) tail.Append("\ra progress bar");
  EXPECT_EQ(tail.Text(), "first\na progress bar");
  EXPECT_FALSE(tail.cut());
  for (int i = 0; i < 100'000; ++i) tail.Append("\nline " + std::to_string(i));
  EXPECT_TRUE(tail.cut());
  EXPECT_THAT(tail.Text(),
              testing::AllOf(testing::StartsWith("line "), testing::EndsWith(" 99999")));
  EXPECT_THAT(tail.Text().size(), testing::AllOf(testing::Le(OutputTail::kKeptBytes),
                                                 testing::Ge(OutputTail::kKeptBytes - 20)));
}

TEST(OutputTail, AnyBytesAreInertHoweverTheyAreCut) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string all;
    OutputTail tail;
    for (size_t count = random() % 30; count > 0; --count) {
      const char byte = "\x1b\x1b[[3;m\r\n\t\xc3\xa9\xc2\x9b"[random() % 15];
      tail.Append({&byte, 1});
      all += byte;
    }
    std::string text = tail.Text();
    ASSERT_EQ(text, Shown(all));
    std::erase(text, '\t');
    ASSERT_EQ(text, InertLines(text));
  }
}

}  // namespace
}  // namespace wg::launch
