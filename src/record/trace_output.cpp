#include "record/trace_output.h"

#include "base/error.h"
#include "record/flight_recorder.h"
#include "store/writer.h"

namespace wg::record {
namespace {

class WholeTrace final : public TraceOutput {
 public:
  WholeTrace(const Options& options, store::RowSink& observer)
      : TraceOutput(options), writer_(trace_file().file().Duplicate()), observer_(observer) {}

  void Write(store::TableId table, const void* row, store::Revision revision) override {
    writer_.Write(table, row, revision);
    observer_.Write(table, row, revision);
  }
  void Flush(int64_t) override {
    writer_.Flush();
    trace_file().Commit();
  }
  void Finish(int64_t) override {
    writer_.Finish();
    trace_file().Commit();
  }
  uint64_t bytes() const override { return writer_.bytes_written(); }

 private:
  store::Writer writer_;
  store::RowSink& observer_;
};

}  // namespace

std::unique_ptr<TraceOutput> TraceOutput::Create(const Options& options, store::RowSink& observer) {
  std::unique_ptr<TraceOutput> output;
  if (options.keep_last_ns != 0) {
    output = std::make_unique<FlightRecorder>(options, observer);
  } else {
    output = std::make_unique<WholeTrace>(options, observer);
  }
  if (options.slow_step_factor != 0 && output->trace_file().in_place()) {
    throw Error(
        "--dump-on-slow-step reads its trace back and saves others beside it, which {} does not "
        "allow.\n  Give -o a regular file, in a folder that you may write to.",
        options.path);
  }
  output->trace_file().Claim();
  return output;
}

}  // namespace wg::record
