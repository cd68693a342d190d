#include "wire/launch_choice.h"

#include <gmock/gmock.h>

#include <random>

#include "base/error.h"

namespace wg::wire {
namespace {

std::vector<uint64_t> Taken(std::string_view text) {
  const LaunchChoice choice = ParseLaunchChoices(text).at(0);
  std::vector<uint64_t> launches;
  for (uint64_t launch = 1; launch <= 60; ++launch) {
    if (choice.Takes(launch)) launches.push_back(launch);
  }
  return launches;
}

TEST(LaunchChoice, CountsFromOneAndIncludesStop) {
  EXPECT_THAT(Taken("vector_add:1:10:50"), testing::ElementsAre(1, 11, 21, 31, 41));
  EXPECT_THAT(Taken("a::b:2:2:6"), testing::ElementsAre(2, 4, 6));
  EXPECT_THAT(Taken("a:58::"), testing::ElementsAre(58, 59, 60));
  EXPECT_EQ(Taken("a::b").size(), 60);
}

TEST(LaunchChoice, CommasInBracketsBelongToTheName) {
  const auto choices = ParseLaunchChoices("a::f<1, 2>(int, int):3:1:4,g*");
  ASSERT_EQ(choices.size(), 2);
  EXPECT_EQ(choices[0].pattern, "a::f<1, 2>(int, int)");
  EXPECT_EQ(choices[1].pattern, "g*");
}

TEST(LaunchChoice, ANameMayLeaveOutWhatSurroundsIt) {
  constexpr std::string_view kName = "void ns::(anonymous namespace)::add<op::mul, 2>(float*, int)";
  for (const char* pattern : {"add", "add<op::mul, 2>", "ns::*::add", "a?d", "*mul*", "*"}) {
    EXPECT_TRUE(LaunchChoice{pattern}.NamesKernel(kName)) << pattern;
  }
  for (const char* pattern : {"ad", "dd", "mul", "void", "ns", "int", "other::add"}) {
    EXPECT_FALSE(LaunchChoice{pattern}.NamesKernel(kName)) << pattern;
  }
}

TEST(LaunchChoice, RefusesWhatItCannotRead) {
  for (const char* text : {"", "a,", ":1:1:1", "a:1", "a:1:2", "a:0:1:5", "a:1:0:5", "a:5:1:4",
                           "a:-1:1:5", "a:1:1:99999999999999999999"}) {
    EXPECT_THROW(ParseLaunchChoices(text), UsageError) << text;
  }
}

TEST(LaunchChoice, AnyTextIsRefusedOrTakesItsStart) {
  constexpr std::string_view kLetters = "ab*?:::,<>()012- ";
  std::mt19937 random(5);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 14, ' ');
    for (char& letter : text) letter = kLetters[random() % kLetters.size()];
    try {
      for (const LaunchChoice& choice : ParseLaunchChoices(text)) {
        EXPECT_TRUE(choice.Takes(choice.start)) << text;
        EXPECT_TRUE(choice.NamesKernel(choice.pattern)) << text;
        ++accepted;
      }
    } catch (const UsageError&) {
      continue;
    }
  }
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace wg::wire
