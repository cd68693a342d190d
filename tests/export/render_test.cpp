#include "export/render.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "base/inert.h"
#include "export/display_width.h"
#include "export/short_names.h"

namespace wg::exports {
namespace {

using analysis::Priority;
using analysis::Table;
using analysis::Unit;
using testing::ElementsAre;
using testing::HasSubstr;

Sink Into(std::string& out) {
  return [&out](std::string_view piece) { out += piece; };
}
std::string Text(const Table& table, size_t width) {
  std::string out;
  WriteText(table, width, Into(out));
  return out;
}
std::string Csv(const Table& table) {
  std::string out;
  WriteCsv(table, Into(out));
  return out;
}
std::string Json(const Table& table) {
  std::string out;
  WriteJson(table, Into(out));
  return out;
}
Table Named(const std::vector<std::string>& names) {
  Table table({{"name", Unit::kName}, {"total_ns", Unit::kDuration}});
  for (const std::string& name : names) table.Add({name, 1500});
  return table;
}

TEST(Text, AlignsByDisplayWidthWithHumanUnits) {
  Table table({{"name", Unit::kName},
               {"calls", Unit::kCount},
               {"total_ns", Unit::kDuration},
               {"bytes", Unit::kBytes},
               {"unused", Unit::kCount, Priority::kDetail}});
  table.Add({"行列", 1234567, 999'999, 4 << 20, {}});
  table.Add({"gemm_1", 2, store::kNull, 12, {}});
  EXPECT_EQ(Text(table, 80),
            "name        calls    total     bytes\n"
            "行列    1,234,567  1.00 ms  4.00 MiB\n"
            "gemm_1          2        -      12 B\n");
}

TEST(Text, DropsTheLeastImportantColumnsAndSaysSo) {
  Table table({{"name", Unit::kName},
               {"a_long_detail_of_little_use", Unit::kCount, Priority::kDetail},
               {"calls", Unit::kCount}});
  table.Add({std::string(200, 'k'), 1, 2});
  EXPECT_THAT(Text(table, 60), HasSubstr("k…      2\n(no room for a_long_detail_of_little_use;"));
  EXPECT_THAT(Text(table, kAnyWidth), testing::Not(HasSubstr("no room")));
}

TEST(Text, WrapsProseAndLosesNone) {
  Table table({{"code"}, {"message", Unit::kProse, Priority::kEssential}});
  table.Add({"x", "one two three four\nfive"});
  EXPECT_EQ(Text(table, 20), "code  message\nx     one two three\n      four\n      five\n");
}

TEST(Text, ALongStreamIsWrittenBeforeItEnds) {
  std::string out;
  const Table table({{"n"}}, [&](const analysis::RowVisitor& visit) {
    for (int i = 0; i < 10'001; ++i) visit(std::array{analysis::Value(i)});
    EXPECT_THAT(out, testing::EndsWith("9999\n"));
  });
  WriteText(table, 80, Into(out));
  EXPECT_THAT(out, testing::EndsWith("\n    n\n10000\n"));
}

TEST(Inert, EscapesWhatATerminalWouldObey) {
  const std::string bidi = {'\xe2', '\x80', '\xae'};
  EXPECT_EQ(InertLine("a\x1b[2J\n\xff\x01\xc2\x9b" + bidi + "é"),
            "a\\x1b[2J\\n\\xff\\x01\\u009b\\u202eé");
  EXPECT_EQ(InertLines("a\r\nb"), "a\\r\nb");
}

TEST(Csv, QuotesAndDisarmsTextButNotNumbers) {
  Table table({{"name"}, {"n"}});
  table.Add({"=1+1", -5});
  table.Add({" @x", 0.25});
  table.Add({"a,\"b\"\n\xff", {}});
  table.Add({"", true});
  EXPECT_EQ(Csv(table),
            "name,n\r\n'=1+1,-5\r\n' @x,0.25\r\n\"a,\"\"b\"\"\n\\xff\",\r\n\"\",true\r\n");
}

TEST(Json, KeepsNamesWholeAndCannotEndAScript) {
  const std::string name = "</script>\"\\\n\x01\x1b\U000e0001" + std::string(5000, 'x');
  const std::string json = Json(Named({name, "\xff"}));
  EXPECT_THAT(json, testing::Not(HasSubstr("</")));
  const auto rows = nlohmann::json::parse(json);
  EXPECT_EQ(rows[0]["name"], name);
  EXPECT_EQ(rows[0]["total_ns"], 1500);
  EXPECT_EQ(rows[1]["name"], "\\xff");
  EXPECT_EQ(Json(Named({})), "[]\n");
}

TEST(ShortNames, ShowWhereNamesPart) {
  const std::string start = "void at::native::kernel<" + std::string(5000, 'x');
  const std::string a = start + ", float>", b = start + ", half>";
  EXPECT_THAT(ShortNames(std::array<std::string_view, 3>{a, b, "ns::f(int)"}, 20),
              ElementsAre("kernel<xxxxxx…float>", "kernel<xxxxxxx…half>", "ns::f(int)"));
  EXPECT_THAT(ShortNames(std::array<std::string_view, 2>{"void first::run(float*, float*)",
                                                         "void other::run(float*, float*)"},
                         24),
              ElementsAre(HasSubstr("first"), HasSubstr("other")));
}

TEST(Render, AnyNamesStayValidDistinctAndWithinTheWidth) {
  const std::vector<std::string> pieces = {
      "a",  "b",    "::",   "<",  "(",    " ",     "\n",       "\\n",
      "\"", "\xff", "\x1b", "行", "\xe2", "void ", "\xcc\x81", std::string(30, 'x')};
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<std::string> grown = {"k"};
    while (grown.size() < 40) {
      grown.push_back(grown[random() % grown.size()]);
      for (size_t n = 1 + random() % 3; n > 0; --n)
        grown.back() += pieces[random() % pieces.size()];
    }
    const std::set<std::string_view> different(grown.begin(), grown.end());
    const std::vector<std::string_view> names(different.begin(), different.end());
    const size_t width = 8 + random() % 50;
    const std::vector<std::string> forms = ShortNames(names, width);
    EXPECT_EQ(std::set(forms.begin(), forms.end()).size(), names.size());
    for (const std::string& form : forms) {
      EXPECT_LE(DisplayWidth(form), width) << form;
      EXPECT_EQ(InertLine(form), form);
    }
    EXPECT_EQ(nlohmann::json::parse(Json(Named(grown))).size(), grown.size());
  }
}

}  // namespace
}  // namespace wg::exports
