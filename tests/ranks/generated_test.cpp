// Generated jobs, whose simulator knows what each fault costs.
#include <random>

#include "base/error.h"
#include "import/merge/in_turns.h"
#include "jobs.h"

namespace wg::analysis {
namespace {

ParallelJob RandomJob(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto one_of = [&](std::initializer_list<int64_t> values) {
    return values.begin()[random() % values.size()];
  };
  ParallelJob job{.data = one_of({1, 2, 3, 4}),
                  .tensor = one_of({1, 2, 4}),
                  .stages = one_of({1, 2, 3}),
                  .ranks_on_host = one_of({1, 2, 4, 8}),
                  .steps = one_of({8, 12}),
                  .micro_batches = one_of({2, 4}),
                  .layers = one_of({1, 2}),
                  .kernel_ns = one_of({100'000, 300'000, 1'000'000}),
                  .bytes_per_second = 1e9 * static_cast<double>(one_of({20, 100, 400})),
                  .overlaps = random() % 2 == 0,
                  .detail = random() % 2 == 0 ? Detail::kSequence : Detail::kCommunicator,
                  .most_skew_ns = one_of({200'000, 5'000'000, 2'000'000'000}),
                  .most_drift = 50e-6,
                  .seed = seed};
  // A rank needs a peer that does the same work.
  if (job.data * job.tensor == 1) job.data = 2;
  job.late_rank = static_cast<int64_t>(random() % job.ranks());
  return job;
}

// A pipeline's bubbles hide a small fault, so it grows until it costs the job a tenth.
int64_t Plant(Fault fault, ParallelJob& job) {
  const int64_t healthy_ns = Simulate(job);
  job.fault = fault;
  for (job.severity = 0.15;; job.severity *= 1.3) {
    if (const int64_t step_ns = Simulate(job); step_ns - healthy_ns > step_ns / 10)
      return step_ns - healthy_ns;
  }
}

constexpr uint64_t kJobs = 100;
// Another set of jobs can be tried with --gtest_random_seed.
uint64_t SeedOf(uint64_t job) { return GTEST_FLAG_GET(random_seed) * kJobs + job; }

TEST(GeneratedJobs, APlantedFaultIsBlamedOnItsRank) {
  uint64_t right = 0, right_cause = 0, close = 0;
  std::string misses;
  for (uint64_t i = 0; i < kJobs; ++i) {
    ParallelJob job = RandomJob(SeedOf(i));
    const auto cost_ns = static_cast<double>(
        Plant(std::array{Fault::kHostDelay, Fault::kSlowGpu, Fault::kExtraWork}[i % 3], job));
    const Trace trace = TraceOf(job);
    const Report report = Explain(trace);
    EXPECT_NEAR(Number(report, "verdict", "replay_error"), 0, 0.03) << "job " << i;
    if (First(report, "verdict", "bound") != "straggler" ||
        First(report, "advice", "job_rank") != std::to_string(job.late_rank)) {
      misses +=
          fmt::format("job {}, rank {}: {}\n", i, job.late_rank, First(report, "verdict", "text"));
      continue;
    }
    ++right;
    const char* cause = job.fault == Fault::kSlowGpu     ? "a slower GPU"
                        : job.fault == Fault::kHostDelay ? "on the host in log_metrics"
                                                         : "on the GPU in log_metrics";
    const bool names_cause = First(report, "verdict", "text").find(cause) != std::string::npos;
    const double error = Number(report, "advice", "step_saving_ns") / cost_ns - 1;
    right_cause += names_cause;
    close += std::abs(error) <= 0.25;
    if (!names_cause || std::abs(error) > 0.25)
      misses +=
          fmt::format("job {}, off by {:.2f}: {}\n", i, error, First(report, "verdict", "text"));
  }
  fmt::print("of {} jobs: {} ranks, {} causes and {} savings right\n", kJobs, right, right_cause,
             close);
  EXPECT_GE(right, 99U) << misses;
  EXPECT_GE(right_cause, 99U) << misses;
  EXPECT_GE(close, 95U) << misses;
}

TEST(GeneratedJobs, AHealthyJobHasNoStraggler) {
  double worst = 0;
  for (uint64_t i = 0; i < kJobs; ++i) {
    const ParallelJob job = RandomJob(SeedOf(i));
    const Trace trace = TraceOf(job);
    const Report report = Explain(trace);
    SCOPED_TRACE(fmt::format("job {}: {}", i, First(report, "verdict", "text")));
    EXPECT_THAT(Cells(report, "advice", {"kind"}), Not(HasSubstr("straggler")));
    EXPECT_NE(First(report, "verdict", "bound"), "straggler");
    worst = std::max(worst, std::abs(Number(report, "verdict", "replay_error")));

    // Skew changes no wait by more than the ends of a collective differ.
    ParallelJob in_step = job;
    in_step.most_skew_ns = 0;
    in_step.most_drift = 0;
    const Trace unskewed = TraceOf(in_step);
    const Table skewed = ViewOf(trace, "collectives"), exact = ViewOf(unskewed, "collectives");
    EXPECT_EQ(Sum(skewed, "unmatched"), 0);
    EXPECT_NEAR(Sum(skewed, "wait_ns"), Sum(exact, "wait_ns"), 20'000 * Sum(exact, "calls"));
    const Table ranks = ViewOf(trace, "ranks");
    EXPECT_EQ(Sum(ranks, "caused_wait_ns"), Sum(ranks, "wait_ns"));
  }
  fmt::print("of {} jobs, the largest error of a replay is {:.2f}%\n", kJobs, 100 * worst);
  EXPECT_LE(worst, 0.03);
}

TEST(GeneratedJobs, AStragglerThatMovesIsToldFromASteadyOne) {
  ParallelJob job{.data = 4, .tensor = 2, .steps = 24, .fault = Fault::kHostDelay, .late_rank = 5};
  EXPECT_THAT(First(Explain(TraceOf(job)), "verdict", "text"),
              HasSubstr("rank 5 is late in every step"));
  job.every = 4;
  job.severity = 1;
  EXPECT_THAT(First(Explain(TraceOf(job)), "verdict", "text"),
              HasSubstr("rank 5 is late in 5 of 2"));
  job.every = 1;
  job.moves = true;
  const Report report = Explain(TraceOf(job));
  EXPECT_THAT(First(report, "verdict", "text"),
              HasSubstr("the late rank changes from step to step, among ranks 0-7"));
  EXPECT_EQ(First(report, "advice", "job_rank"), "");
  EXPECT_EQ(First(report, "advice", "where"), "log_metrics");
}

TEST(GeneratedJobs, TwoStragglersThatHideEachOtherAreBothNamed) {
  ParallelJob job{.data = 6, .fault = Fault::kHostDelay, .late_rank = 1, .severity = 0.5};
  job.busy_rank = 4;
  const Trace trace = TraceOf(job);
  const Report report = Explain(trace);
  EXPECT_THAT(Cells(report, "advice", {"kind", "job_rank"}),
              testing::AllOf(HasSubstr("straggler,1\n"), HasSubstr("straggler,4\n")));
  EXPECT_THAT(First(report, "advice", "evidence"), HasSubstr("only when both are mended"));
}

TEST(GeneratedJobs, AThrottledGpuIsToldFromASlowerOne) {
  const ParallelJob job{.data = 4, .fault = Fault::kSlowGpu, .late_rank = 2};
  TraceBuilder builder;
  const int64_t step_ns = Simulate(job, [&](int64_t) -> store::RowSink& { return builder.sink(); });
  const Trace plain = TraceOf(job);
  const int64_t start_ns = store::ReadAll<store::RunRow>(FilesOf(job)[0])[0].start_ns;
  for (int64_t step = 0; step < job.steps; ++step) {
    for (int64_t device = 0; device < job.data; ++device) {
      const bool is_hot = device == job.late_rank;
      for (const auto& [name, value] : {std::pair("sm_clock", is_hot ? 1500.0 : 1950.0),
                                        {"throttled_by_heat", is_hot ? 1.0 : 0.0}}) {
        builder.Add(store::SampleRow{.name = name,
                                     .time_ns = start_ns + step * step_ns,
                                     .value = value,
                                     .source = "nvml",
                                     .device = device});
      }
    }
  }
  const Trace trace = builder.Build();
  const Report report = Explain(trace);
  EXPECT_EQ(First(report, "advice", "title"), "Check the throttled GPU of rank 2");
  EXPECT_THAT(First(report, "advice", "evidence"),
              HasSubstr("1500 MHz, against 1950. It was throttled by heat in 100%"));
  EXPECT_EQ(First(Explain(plain), "advice", "title"), "Check the slower GPU of rank 2");
}

TEST(GeneratedJobs, AWaitIsChargedToTheRankThatBeganIt) {
  // Rank 0 waits for rank 2 in their data group, which only waited for its tensor peer, rank 3.
  const Trace trace = TraceOf({.data = 2,
                               .tensor = 2,
                               .overlaps = false,
                               .fault = Fault::kHostDelay,
                               .late_rank = 3,
                               .severity = 1});
  const Selection late(trace, {.ranks = {3}});
  EXPECT_GT(Sum(ViewOf(late, "ranks"), "caused_wait_ns"),
            0.95 * Sum(ViewOf(trace, "ranks"), "wait_ns"));
}

TEST(GeneratedJobs, GroupsAreFoundFromKernelsAlone) {
  const ParallelJob job{.data = 3,
                        .tensor = 2,
                        .ranks_on_host = 2,
                        .detail = Detail::kKernel,
                        .most_skew_ns = 3'000'000,
                        .fault = Fault::kSlowGpu,
                        .late_rank = 4};
  const Trace trace = TraceOf(job);
  // The two data groups run in step, so their kernels' times cannot tell them apart.
  const std::string groups = Cells(ViewOf(trace, "collectives"), {"members"});
  for (const char* members : {"ranks 0-5\n", "ranks 0, 1\n", "ranks 2, 3\n", "ranks 4, 5\n"})
    EXPECT_THAT(groups, HasSubstr(members));
  const Report report = Explain(trace);
  EXPECT_EQ(First(report, "advice", "job_rank"), "4");
  ParallelJob healthy = job;
  healthy.fault = Fault::kNone;
  const auto cost_ns = static_cast<double>(Simulate(job) - Simulate(healthy));
  EXPECT_NEAR(Number(report, "advice", "step_saving_ns"), cost_ns, 0.25 * cost_ns);
  const Trace without_fault = TraceOf(healthy);
  EXPECT_NE(First(Explain(without_fault), "verdict", "bound"), "straggler");
}

TEST(GeneratedJobs, AnotherNetworkIsPredicted) {
  for (const int64_t stages : {1, 2}) {
    ParallelJob job{.data = 4, .tensor = 2, .stages = stages, .bytes_per_second = 5e9};
    const Trace trace = TraceOf(job);
    const int64_t slow_ns = Simulate(job);
    job.bytes_per_second = 20e9;
    const auto gain_ns = static_cast<double>(slow_ns - Simulate(job));
    for (const char* network : {"network=4x", "network=20GB/s", "network=160Gb/s"}) {
      const Report report = Explain(trace, std::array{ParseWhatIf(network)});
      EXPECT_EQ(First(report, "verdict", "bound"), "communication");
      EXPECT_EQ(First(report, "advice", "kind"), "exposed_communication");
      EXPECT_NEAR(Number(report, "what_if", "step_saving_ns"), gain_ns, 0.05 * gain_ns) << network;
    }
  }
}

TEST(GeneratedJobs, ANetworkSpeedMustBeOne) {
  for (const char* text : {"network=0GB/s", "network=fast", "network=-3Gb/s", "network=GB/s"})
    EXPECT_THROW(ParseWhatIf(text), UsageError) << text;
}

TEST(GeneratedJobs, APipelinesBubblesAreNamed) {
  const Report report = Explain(TraceOf({.data = 1, .stages = 4, .bytes_per_second = 400e9}));
  EXPECT_EQ(First(report, "verdict", "bound"), "communication");
  EXPECT_THAT(First(report, "verdict", "text"), HasSubstr("held up by pipeline bubbles"));
  EXPECT_EQ(First(report, "advice", "kind"), "pipeline_bubble");

  const Report uneven = Explain(TraceOf({.data = 1,
                                         .stages = 4,
                                         .micro_batches = 16,
                                         .fault = Fault::kSlowGpu,
                                         .late_rank = 2,
                                         .severity = 1}));
  EXPECT_THAT(Cells(uneven, "advice", {"title", "job_rank"}),
              HasSubstr("Balance the pipeline's stages,2\n"));
}

TEST(GeneratedJobs, ALargeJobGivesTheSameAnswerInStretches) {
  const Trace trace = TraceOf({.data = 2,
                               .tensor = 2,
                               .stages = 2,
                               .steps = 120,
                               .fault = Fault::kSlowGpu,
                               .late_rank = 6});
  const Report whole = Explain(trace);
  const Report sampled = Explain(trace, {},
                                 {.whole_events = 20'000,
                                  .stretch_events = 8'000,
                                  .margin_events = 2'000,
                                  .survey_events = 8'000,
                                  .sample_events = 60'000});
  ASSERT_NE(First(sampled, "sample", "pieces"), "");
  EXPECT_EQ(First(sampled, "advice", "job_rank"), "6");
  const double saving_ns = Number(whole, "advice", "step_saving_ns");
  EXPECT_NEAR(Number(sampled, "advice", "step_saving_ns"), saving_ns, 0.15 * saving_ns);
}

TEST(GeneratedJobs, FilesThatAreReadInTurnsGiveAllTheirRowsNearlyInOrderOfTime) {
  const ParallelJob job{.data = 3, .ranks_on_host = 1, .steps = 600};
  const std::vector<Trace> files = FilesOf(job);
  ASSERT_GT(files[0].chunks(store::TableId::kernels).size(), 1U);
  std::array<int64_t, 3> correlations{};
  int64_t rows = 0, latest_ns = 0, most_behind_ns = 0;
  import::ReadInTurns<store::KernelRow>(
      files, std::array<size_t, 3>{0, 1, 2}, std::array<int64_t, 3>{}, 3,
      [&](size_t file, const store::KernelRow& kernel) {
        EXPECT_LT(std::exchange(correlations[file], kernel.correlation), kernel.correlation);
        latest_ns = std::max(latest_ns, kernel.start_ns);
        most_behind_ns = std::max(most_behind_ns, latest_ns - kernel.start_ns);
        ++rows;
      });
  EXPECT_EQ(rows, 3 * files[0].RowCount(store::TableId::kernels));
  EXPECT_LT(most_behind_ns, 10 * Simulate(job));
}

TEST(GeneratedJobs, TheRemainingSkewIsStatedAndAHostWithNoFileIsMissing) {
  std::vector<Trace> files = FilesOf({.data = 6, .ranks_on_host = 2, .most_skew_ns = 50'000'000});
  files.pop_back();
  const Trace trace = Merged(files);
  EXPECT_THAT(Cells(ViewOf(trace, "diagnostics"), {"code", "message"}),
              testing::ContainsRegex("clock_skew,The hosts' clocks were aligned .* remaining skew "
                                     "is about [0-9]?[0-9][.][0-9] us"));
  std::vector<int64_t> ends_ns;
  store::Scan<store::KernelRow>(trace, store::kAllColumns, [&](const store::KernelRow& kernel) {
    if (kernel.name == "adam") ends_ns.push_back(kernel.end_ns);
  });
  std::ranges::sort(ends_ns);
  EXPECT_LT(ends_ns[3] - ends_ns[0], 50'000) << "the first step ends together on both hosts";
  EXPECT_THAT(First(Explain(trace), "verdict", "text"), HasSubstr("Ranks 4, 5 are missing"));
  EXPECT_THAT(Summary(trace).notes, testing::Contains(HasSubstr("ranks 4, 5 are missing")));
}

}  // namespace
}  // namespace wg::analysis
