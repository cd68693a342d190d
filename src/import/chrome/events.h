#pragma once

#include <set>
#include <utility>

#include "import/assembler.h"
#include "import/chrome/dialects/dialect.h"
#include "import/chrome/event.h"
#include "import/chrome/merged_ranks.h"
#include "import/chrome/spans.h"
#include "import/collectives/pytorch.h"
#include "store/spool.h"

namespace wg::import::chrome {

// Sends each event where its phase belongs.
class EventTranslator {
 public:
  explicit EventTranslator(Assembler& assembler)
      : assembler_(assembler),
        spans_(decoder_.labels(), assembler),
        ranks_(decoder_.labels(), assembler) {}

  void Add(const RawEvent& raw);
  void Finish();

  bool is_from_proton() const { return is_from_proton_; }

 private:
  void Translate(const RawEvent& raw);
  void AddSpan(const Event& span);
  void AddInstant(const Event& event);
  void AddMemoryUse(const Event& event);
  void AddFailedAllocation(const Event& event);
  void AddCounters(const Event& event, const RawEvent& raw);
  void AddName(const Event& event, const RawEvent& raw);
  void Introduce(const Event& event);
  Event Kept(Event event);

  Assembler& assembler_;
  EventDecoder decoder_;
  SpanTranslator spans_;
  MergedRanks ranks_;
  PyTorchCollectives collectives_{assembler_};
  store::Spool<Event> halves_;
  store::Spool<Event> undecided_;
  store::Spool<ArrowEnd> arrows_;
  store::Spool<store::SampleRow> counters_;
  bool is_from_proton_ = false;
  std::set<std::pair<int64_t, int64_t>> introduced_;
};

}  // namespace wg::import::chrome
