// The kinds of hang that the captures do not have.
#include "jobs.h"

namespace wg::analysis {
namespace {

using store::kNull;

constexpr int64_t kStepNs = 10'000'000;

// A recorded job whose ranks each call NCCL once in a step.
class SmallJob {
 public:
  struct Call {
    const char* name = "AllReduce";
    int64_t bytes = 1024;
    const char* communicator = "all";
    int64_t peer = kNull;
    bool finishes = true;
  };

  // The ranks from `with_file` on are not in the trace.
  SmallJob(int64_t ranks, int64_t with_file, int64_t end_ns = 5'000'000'000) : steps_(with_file) {
    builder_.Add(store::RunRow{.start_ns = 0, .end_ns = end_ns, .source = "warpglass 0"});
    for (int64_t rank = 0; rank < with_file; ++rank) {
      builder_.Add(store::ProcessRow{.process = rank, .end_ns = end_ns, .rank = rank});
      builder_.Add(store::CommunicatorRow{rank, "all", ranks, rank});
      for (int step = 0; step < 3; ++step) Add(rank, {});
    }
  }

  void Join(const char* communicator, const std::vector<int64_t>& ranks) {
    for (int64_t member = 0; const int64_t rank : ranks)
      builder_.Add(store::CommunicatorRow{rank, communicator, std::ssize(ranks), member++});
  }

  void Add(int64_t rank, const Call& call) {
    const int64_t now_ns = ++steps_[rank] * kStepNs;
    const bool is_message = call.peer != kNull;
    builder_.Add(store::CollectiveRow{
        call.name, now_ns, now_ns + 20'000, rank, 1, "nccl", call.communicator,
        ++sequences_[{rank, call.communicator, call.peer}], call.bytes, kNull, call.peer});
    builder_.Add(
        store::KernelRow{.name = is_message ? "ncclDevKernel_SendRecv" : "ncclDevKernel_Generic",
                         .call_start_ns = now_ns + 5'000,
                         .start_ns = call.finishes ? now_ns + 30'000 : kNull,
                         .end_ns = call.finishes ? now_ns + 90'000 : kNull,
                         .device = rank,
                         .stream = 7,
                         .process = rank,
                         .thread = 1,
                         .untimed = call.finishes ? "" : "unfinished"});
  }

  void Capture(int64_t start_ns, int64_t end_ns) {
    builder_.Add(store::WindowRow{kNull, start_ns, end_ns});
  }

  Report Summarised() { return Summary(trace_.emplace(builder_.Build())); }

 private:
  TraceBuilder builder_;
  std::optional<Trace> trace_;
  std::vector<int64_t> steps_;
  std::map<std::tuple<int64_t, std::string, int64_t>, int64_t> sequences_;
};

std::string States(const Report& report) { return Cells(report, "hang_ranks", {"rank", "state"}); }
std::string Words(const Report& report) { return Cells(report, "hang", {"message"}); }

TEST(Hangs, ARankWithNoFileIsMissing) {
  SmallJob job(3, 2);
  for (const int64_t rank : {0, 1}) job.Add(rank, {.finishes = false});
  const Report report = job.Summarised();
  EXPECT_EQ(States(report), "0,entered\n1,entered\n2,missing\n");
  EXPECT_THAT(Words(report), HasSubstr("Rank 2 is missing"));
}

TEST(Hangs, AJobThatIsKilledWhileItRunsWellDidNotHang) {
  SmallJob job(2, 2, 6 * kStepNs);
  job.Add(0, {.finishes = false});
  EXPECT_NE(job.Summarised().sections[0].key, "hang");
}

TEST(Hangs, ACallThatOutlastsItsCaptureWindowDidNotHang) {
  SmallJob job(2, 2);
  job.Add(0, {.finishes = false});
  job.Capture(0, 5 * kStepNs);
  EXPECT_NE(job.Summarised().sections[0].key, "hang");
}

TEST(Hangs, ARankMayHaveEnteredBetweenCaptureWindows) {
  SmallJob job(2, 2);
  job.Add(0, {.finishes = false});
  job.Capture(0, 5 * kStepNs);
  job.Capture(300 * kStepNs, 420 * kStepNs);
  const Report report = job.Summarised();
  EXPECT_EQ(States(report), "0,entered\n");
  EXPECT_THAT(Words(report), HasSubstr("Nothing is known of 1 more rank"));
}

TEST(Hangs, TheOneThatHoldsUpTheOthersComesFirst) {
  SmallJob job(3, 3);
  job.Join("pair", {1, 2});
  job.Add(0, {.finishes = false});
  job.Add(1, {.bytes = 64, .communicator = "pair", .finishes = false});
  const std::string words = Words(job.Summarised());
  EXPECT_THAT(words, testing::StartsWith("The job hung: AllReduce of 64 B (collective 1 of "
                                         "communicator pair)"));
  EXPECT_THAT(words, HasSubstr("Rank 1 never entered it, and waited in another collective"));
}

TEST(Hangs, AReceiveWaitsOnlyForItsSender) {
  SmallJob job(3, 3);
  job.Add(0, {.name = "Recv", .peer = 2, .finishes = false});
  EXPECT_EQ(States(job.Summarised()), "0,entered\n2,absent\n");
}

TEST(Hangs, RanksThatDisagreeAreFoundAlsoIfTheJobWentOn) {
  for (const SmallJob::Call& deviant : {SmallJob::Call{.bytes = 512}, {.name = "Broadcast"}}) {
    SmallJob job(3, 3);
    job.Add(0, deviant);
    for (const int64_t rank : {1, 2}) job.Add(rank, {});
    const Report report = job.Summarised();
    EXPECT_EQ(States(report), "0,disagrees\n");
    EXPECT_THAT(Words(report),
                HasSubstr("first disagree at collective 4 of communicator all: rank 0 called " +
                          std::string(deviant.name)));
  }
}

TEST(Hangs, ASendAndAReceiveOfDifferentSizesDisagree) {
  SmallJob job(2, 2);
  job.Add(0, {.name = "Send", .bytes = 64, .peer = 1});
  job.Add(1, {.name = "Recv", .bytes = 128, .peer = 0});
  EXPECT_THAT(Words(job.Summarised()),
              testing::AllOf(HasSubstr("Send of 64 B"), HasSubstr("Recv of 128 B")));
}

}  // namespace
}  // namespace wg::analysis
