#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "os/file.h"
#include "store/row_sink.h"

namespace wg::generate {

// Writes a generated job's rows as PyTorch's profiler would, with its layout and its extra fields.
// Names are not escaped: the generator's need none.
class KinetoJson final : public store::RowSink {
 public:
  explicit KinetoJson(os::File file);

  void Write(store::TableId table, const void* row, store::Revision revision) override;
  void Finish();
  uint64_t bytes() const { return written_ + out_.size(); }

 private:
  void Put(const store::CallRow& call);
  void Put(const store::RangeRow& range);
  void Put(const store::SyncRow& sync);
  template <class Row>
  void PutWork(const Row& work, std::string_view category, std::string_view name,
               std::string_view more_args);
  void PutSpan(std::string_view category, std::string_view name, int64_t pid, int64_t tid,
               int64_t start_ns, int64_t end_ns, std::string_view args);
  void PutFlow(char phase, int64_t correlation, int64_t pid, int64_t tid, int64_t time_ns);

  os::File file_;
  std::string out_;
  std::string devices_;
  uint64_t written_ = 0;
  int64_t operators_ = 0;
  int64_t base_time_ns_ = 0;
  int64_t recorded_stream_ = 0;
};

}  // namespace wg::generate
