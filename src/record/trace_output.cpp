#include "record/trace_output.h"

#include <filesystem>

#include "os/staged_file.h"
#include "record/flight_recorder.h"
#include "store/writer.h"

namespace wg::record {
namespace {

class WholeTrace final : public TraceOutput {
 public:
  WholeTrace(os::File file, store::RowSink& observer)
      : writer_(std::move(file)), observer_(observer) {}

  void Write(store::TableId table, const void* row, store::Revision revision) override {
    writer_.Write(table, row, revision);
    observer_.Write(table, row, revision);
  }
  void Flush(int64_t) override { writer_.Flush(); }
  void Finish(int64_t) override { writer_.Finish(); }
  uint64_t bytes() const override { return writer_.bytes_written(); }

 private:
  store::Writer writer_;
  store::RowSink& observer_;
};

}  // namespace

std::unique_ptr<TraceOutput> TraceOutput::Create(const Options& options, store::RowSink& observer) {
  if (options.keep_last_ns != 0) return std::make_unique<FlightRecorder>(options, observer);
  std::error_code absent;
  if (std::filesystem::is_other(options.path, absent)) {  // A pipe or a device, written as it is.
    return std::make_unique<WholeTrace>(os::File::Create(options.path, options.if_exists),
                                        observer);
  }
  os::StagedFile staged(options.path);
  auto output = std::make_unique<WholeTrace>(staged.file().Duplicate(), observer);
  staged.Publish(options.if_exists);
  return output;
}

}  // namespace wg::record
