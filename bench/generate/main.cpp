#include <cstdio>
#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "cli/arguments.h"
#include "generate/job.h"
#include "generate/kineto_json.h"
#include "generate/parallel_job.h"
#include "generate/stretch.h"
#include "store/writer.h"

namespace wg::generate {
namespace {

// The last rank but two is late, so that there is something to find.
void WriteParallelJob(ParallelJob job, const std::string& folder) {
  if (job.data < 1 || job.tensor < 1 || job.stages < 1 || job.steps < 1)
    throw UsageError("--data, --tensor, --stages and --steps must be at least 1.");
  job.most_skew_ns = 5'000'000;
  job.fault = ParallelJob::Fault::kSlowGpu;
  job.late_rank = std::max<int64_t>(job.ranks() - 3, 0);
  std::filesystem::create_directories(folder);
  std::deque<store::Writer> writers;
  for (int64_t host = 0; host < job.hosts(); ++host)
    writers.emplace_back(
        os::File::Create(fmt::format("{}/node{}.wg", folder, host), os::IfExists::kReplace));
  Simulate(job, [&](int64_t host) -> store::RowSink& { return writers[host]; });
  for (store::Writer& writer : writers) writer.Finish();
}

void Run(cli::Words words) {
  std::string path;
  std::string format = "wg";
  int64_t events = 0;
  int64_t megabytes = 0;
  int64_t seed = 1;
  JobOptions job;
  StretchOptions stretch;
  ParallelJob parallel{.data = 0};
  cli::Arguments arguments("generate_trace", "Writes the trace of a made-up training job.");
  arguments.Text("-o,--output", "FILE", path, "The file to write; it is replaced.");
  arguments.Required();
  arguments.Choice("--format", {"wg", "kineto"}, format, "A .wg file, or PyTorch's JSON.");
  arguments.Count("--events", events, "Stop after the step that reaches this many events.");
  arguments.Count("--megabytes", megabytes, "Or after the one that reaches this file size.");
  arguments.Count("--seed", seed, "Changes the noise in the times, and nothing else.");
  arguments.Count("--ranks", job.ranks, "Processes, each with a device.");
  arguments.Text("--slow-kernel", "TEXT", job.slow_kernel,
                 "Slow the kernels with TEXT in their name.");
  arguments.Count("--slow-percent", job.slow_percent, "By how much.");
  arguments.List("--stretch", "AXIS", stretch.axes, "No job, but launches that grow along this.");
  arguments.Count("--launches", stretch.launches, "With --stretch: how many.");
  arguments.Count("--open", stretch.open, "With --stretch: how many ranges are open at once.");
  arguments.Count(
      "--data", parallel.data,
      "A parallel job with so many replicas: FILE is a folder, with a file for each host.");
  arguments.Count("--tensor", parallel.tensor, "With --data: the ranks that share each layer.");
  arguments.Count("--stages", parallel.stages, "With --data: the stages of its pipeline.");
  arguments.Count("--steps", parallel.steps, "With --data: how many.");
  arguments.Parse(words);
  if (parallel.data != 0) return WriteParallelJob(parallel, path);
  if (!stretch.axes.empty()) {
    store::Writer writer(os::File::Create(path, os::IfExists::kReplace));
    GenerateStretched(stretch, writer);
    return writer.Finish();
  }
  if ((events == 0) == (megabytes == 0)) throw UsageError("give either --events or --megabytes.");
  if (job.ranks < 1 || job.ranks > 4096) throw UsageError("--ranks must be from 1 to 4096.");
  job.seed = seed;

  const auto generate = [&](auto& sink, auto bytes_so_far) {
    const auto enough = [&](int64_t so_far) {
      if (events > 0) return so_far >= events;
      return static_cast<int64_t>((sink.*bytes_so_far)() / 1'000'000) >= megabytes;
    };
    const int64_t made = GenerateJob(job, enough, sink);
    sink.Finish();
    fmt::print("{}: {} events\n", path, made);
  };
  os::File file = os::File::Create(path, os::IfExists::kReplace);
  if (format == "wg") {
    store::Writer writer(std::move(file));
    generate(writer, &store::Writer::bytes_written);
  } else {
    KinetoJson json(std::move(file));
    generate(json, &KinetoJson::bytes);
  }
}

}  // namespace
}  // namespace wg::generate

int main(int argc, char** argv) {
  try {
    wg::generate::Run(std::vector<std::string>(argv + 1, argv + argc));
    return 0;
  } catch (const wg::cli::HelpShown&) {
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "generate_trace: %s\n", error.what());
    return 1;
  }
}
