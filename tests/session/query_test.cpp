#include <gmock/gmock.h>

#include "export/render.h"
#include "session/snapshot.h"
#include "support/trace_builder.h"

namespace wg::test {
namespace {

using session::Request;

class Query : public testing::Test {
 protected:
  Query() {
    TraceBuilder builder;
    builder.Kernel("gemm", 0, 30)
        .Kernel("add", 40, 50)
        .Kernel("gemv", 60, 80)
        .Kernel("a\xff", 90, 95);
    snapshot_ = session::Snapshot::Of(builder.Build());
  }

  // The names, and then the count of rows if there is one.
  std::string Names(const char* view, Request request) {
    request.subject = session::Subject::kView;
    request.view = view;
    const session::Answer answer = snapshot_->Query(request);
    const auto& table = std::get<analysis::Table>(answer.content);
    const auto place = std::ranges::find(table.columns(), "name", &analysis::Column::name);
    std::string names;
    table.ForEachRow([&](analysis::Row row) {
      names.append(*row[place - table.columns().begin()].As<std::string_view>()).append(" ");
      return true;
    });
    return answer.total_rows == store::kNull ? names : names + std::to_string(answer.total_rows);
  }

  session::Snapshot::Pointer snapshot_;
};

// `kernels` holds its rows and `launches` makes them. The second round is answered from memory.
TEST_F(Query, RowsAreSiftedSortedPagedAndCounted) {
  for (const char* view : {"kernels", "launches", "kernels", "launches"}) {
    EXPECT_EQ(Names(view, {.sort = "name", .offset = 2}), "gemm gemv ");
    EXPECT_EQ(Names(view, {.sort = "name:desc", .offset = 1, .limit = 1}), "gemm ");
    EXPECT_EQ(Names(view, {.limit = 1, .count_rows = true}), "gemm 4");
    EXPECT_EQ(Names(view, {.match = "GEM", .offset = 1, .limit = 5, .count_rows = true}), "gemv 2");
    EXPECT_EQ(Names(view, {.match = "gem", .sort = "name:desc", .limit = 1, .count_rows = true}),
              "gemv 2");
    EXPECT_EQ(Names(view, {.name = "add", .count_rows = true}), "add 1");
    EXPECT_EQ(Names(view, {.name = "a\\xff"}), "a\xff ");
    EXPECT_EQ(Names(view, {.filter = {.from_ns = 55, .to_ns = 85}}), "gemv ");
  }
}

TEST_F(Query, MatchesNamesAsTheyAreShown) {
  const std::string add = "void at::run<(int)4, at::native::Add<c10::BFloat16> >(float*)";
  snapshot_ = session::Snapshot::Of(
      TraceBuilder().Kernel(add, 0, 9).Kernel("Équipe\x01", 10, 11).Kernel("b", 20, 21).Build());
  for (const char* typed :
       {"run<4, Add<BFloat16>>", " add<bfloat16> ", "native::Add", "ru…16>", "(float*)"}) {
    EXPECT_EQ(Names("kernels", {.match = typed}), add + " ") << typed;
  }
  EXPECT_EQ(Names("kernels", {.match = "équipe\\x01"}), "Équipe\x01 ");
  EXPECT_EQ(Names("kernels", {.match = "16>…run"}), "");
  EXPECT_EQ(Names("kernels", {.match = "  ", .limit = 0, .count_rows = true}), "3");
}

TEST_F(Query, ASectionOfAReportIsPagedLikeAView) {
  const session::Answer answer = snapshot_->Query(
      {.section = "kernels", .sort = "name:desc", .offset = 1, .limit = 1, .count_rows = true});
  EXPECT_EQ(*std::get<analysis::Table>(answer.content).row(0)[0].As<std::string_view>(), "gemm");
  EXPECT_EQ(answer.total_rows, 4);
  EXPECT_THROW(snapshot_->Query({.section = "nothing"}), UsageError);
}

TEST_F(Query, ARangeIsFoundByItsNameAsShown) {
  TraceBuilder builder;
  builder.Add(store::RangeRow{"r\xff", 0, 10, 0, 1});
  builder.Add(store::KernelRow{"in", 5, 20, 30, 0, 7, 0, 1}).Kernel("out", 40, 50);
  snapshot_ = session::Snapshot::Of(builder.Build());
  EXPECT_EQ(Names("launches", {.filter = {.ranges = {"r\\xff"}}}), "in ");
  EXPECT_EQ(Names("launches", {.filter = {.in_range = "r\\xff"}}), "in ");
  EXPECT_EQ(Names("launches", {.filter = {.in_no_range = true}}), "out ");
}

TEST_F(Query, AnAnswerKeepsItsTraceOpen) {
  const session::Answer answer =
      std::exchange(snapshot_, {})->Query({session::Subject::kView, "launches"});
  std::string csv;
  exports::WriteCsv(std::get<analysis::Table>(answer.content), [&](auto piece) { csv += piece; });
  EXPECT_THAT(csv, testing::HasSubstr("gemv"));
}

TEST(Request, IsRefusedBeforeAnyTraceIsOpened) {
  using session::Subject;
  for (const Request& senseless : {Request{Subject::kView, "nothing"},
                                   {Subject::kView, "api", {.devices = {0}}},
                                   {.subject = Subject::kExplain, .what_ifs = {"gemm"}},
                                   {.sort = "name"}}) {
    EXPECT_THROW(senseless.Check(), UsageError);
  }
}

}  // namespace
}  // namespace wg::test
