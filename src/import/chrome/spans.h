#pragma once

#include <string_view>

#include "import/assembler.h"
#include "import/chrome/event.h"

namespace wg::import::chrome {

// Turns events that have a start and an end into rows.
class SpanTranslator {
 public:
  SpanTranslator(const Labels& labels, Assembler& assembler)
      : labels_(labels), assembler_(assembler) {}

  // A span of Kind::kOther is told by its track's name, so it must wait until all names are in.
  void Add(const Event& span, int64_t end_tid = store::kNull);

 private:
  void AddByTrack(const Event& span, int64_t end_tid);
  void AddKernel(const Event& span);
  void AddCopy(const Event& span);
  void AddMemset(const Event& span);
  void AddSync(const Event& span);
  void AddCall(const Event& span, std::string_view api);
  void AddRange(const Event& span, std::string_view kind, int64_t end_tid);
  template <class Row>
  Row Work(const Event& span) const;
  // The number in `args`, or else in the id's label, or else the id.
  int64_t NumberOf(int64_t from_args, int64_t id) const;

  const Labels& labels_;
  Assembler& assembler_;
};

}  // namespace wg::import::chrome
