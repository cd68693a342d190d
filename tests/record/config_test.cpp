#include "record/config.h"

#include <gmock/gmock.h>

#include <random>

#include "base/error.h"

namespace wg::record {
namespace {

auto Refused(const char* message) {
  return testing::ThrowsMessage<UsageError>(testing::HasSubstr(message));
}

std::string AnyValue(const RecordOption& option, std::mt19937_64& random) {
  if (std::holds_alternative<RecordOption::Flag>(option.field)) return "true";
  if (const auto* number = std::get_if<RecordOption::Number>(&option.field)) {
    if (number->most != nullptr) return random() % 2 == 0 ? number->least : number->most;
    if (option.value_name != "TIME") return std::to_string(1 + (random() >> 2));
    return std::to_string(100'000'000 + random() % 1000) +
           std::array{"ns", "us", "ms", "s"}[random() % 4];
  }
  if (const auto* decimal = std::get_if<RecordOption::Decimal>(&option.field))
    return std::to_string(std::uniform_real_distribution(decimal->least, decimal->most)(random));
  if (option.value_name.find('|') != std::string::npos)
    return option.value_name.substr(option.value_name.rfind('|') + 1);
  std::string text;
  for (size_t count = random() % 6; count > 0; --count) {
    text += std::array{"#",    "\"", "'''", "\\", "\n",     "\r", "\t",
                       "\x7f", " ",  ",",   "é",  "\u2028", "🚀", "-"}[random() % 14];
  }
  return text;
}

TEST(RecordConfig, AnySurvivesItsToml) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    RecordConfig config{.mode = static_cast<Mode>(round % 5)};
    for (const RecordOption& option : RecordOptions()) {
      while (option.IsFor(config.mode) && random() % 2 == 0)
        option.Set(AnyValue(option, random), config);
    }
    const std::string toml = ToToml(config);
    ASSERT_TRUE(FromToml(config.mode, toml, "saved.toml") == config) << toml;
  }
}

TEST(RecordConfig, ItsTomlHoldsOnlyWhatWasChosen) {
  EXPECT_EQ(ToToml({}), "");
  EXPECT_EQ(ToToml({.command = {"./app", "-v"},
                    .output = "run#1.wg",
                    .stacks = true,
                    .delay_ns = 1'500'000'000,
                    .capture_skip = 3}),
            "output = \"run#1.wg\"\ncommand = [ \"./app\", \"-v\" ]\nstacks = true\ndelay = "
            "\"1500ms\"\ncapture-skip = 3\n");
  EXPECT_THAT([] { ToToml({.name = "\xFF"}); }, Refused("UTF-8"));
  EXPECT_THAT([] { FromToml(Mode::kMonitor, "stacks = true", "a.toml"); },
              Refused("a.toml, line 1, at 'stacks': there is no such"));
}

TEST(RecordConfig, OneThatNoCommandLineCouldGiveIsRefused) {
  const std::vector<std::string> app{"./app"};
  Validate({.command = app});
  EXPECT_THAT([&] { Validate({}); }, Refused("no command was given"));
  EXPECT_THAT([&] { Validate({.command = app, .api = "some"}); },
              Refused("--api: 'some' is not one of"));
  EXPECT_THAT([&] { Validate({.command = app, .sample_interval_ns = 1}); },
              Refused("--sample-interval: 1ns is below the least"));
  EXPECT_THAT([&] { Validate({.command = app, .delay_ns = -5}); }, Refused("--delay"));
  EXPECT_THAT([&] { Validate({.command = app, .toggle_signal = 9}); }, Refused("--toggle-signal"));
  EXPECT_THAT([&] { Validate({.mode = Mode::kInspect, .command = app, .stacks = true}); },
              Refused("--stacks is not an option"));
}

}  // namespace
}  // namespace wg::record
