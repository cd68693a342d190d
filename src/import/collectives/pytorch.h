// PyTorch describes a collective up to three times, and older versions fewer: at the operator
// `record_param_comms`, at the kernel, and in a range such as "nccl:all_reduce". A file's rows come
// from the first of these that it has.
#pragma once

#include <array>
#include <string_view>

#include "import/assembler.h"
#include "import/chrome/event.h"
#include "store/spool.h"

namespace wg::import::chrome {

class PyTorchCollectives {
 public:
  explicit PyTorchCollectives(Assembler& assembler) : assembler_(assembler) {}

  // For every complete event. The assembler must be in its part.
  void Add(const Event& span, const RawEvent& raw);
  void Finish();

 private:
  enum Source : uint8_t { kOperator, kKernel, kRange, kSources };

  struct Held {
    store::CollectiveRow row;
    int64_t part;
  };

  void AddDescribed(Source source, const Event& span, const RawEvent& raw);
  void AddRange(const Event& span, const RawEvent& raw);

  Assembler& assembler_;
  std::array<store::Spool<Held>, kSources> rows_;
};

// From the file's `distributedInfo`.
void ReadProcessGroups(std::string_view info, Assembler& assembler);

}  // namespace wg::import::chrome
