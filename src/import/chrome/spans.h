#pragma once

#include <string_view>

#include "import/assembler.h"
#include "import/chrome/event.h"

namespace wg::import::chrome {

// A kernel, unless the name says that it is a copy or a fill.
Kind KindOfWork(std::string_view name);

// Turns events that have a start and an end into rows.
class SpanTranslator {
 public:
  SpanTranslator(const Labels& labels, Assembler& assembler)
      : labels_(labels), assembler_(assembler) {}

  // Whether its category says what it is. Any other span must wait until all tracks have names.
  static bool IsSelfEvident(const Event& span);

  // `origin` is for GPU work.
  void Add(const Event& span, int64_t origin = store::kNull);
  void AddCall(const Event& span, std::string_view api, int64_t caller = store::kNull);
  void AddRange(const Event& span, std::string_view kind);
  // For an event on a GPU's track, which the tool drew there and the GPU did not run.
  void LeaveOutRepeat();

 private:
  void AddByTrack(const Event& span);
  bool LooksLikeDeviceTrack(const Event& span);
  void AddKernel(const Event& span, int64_t origin);
  void AddCopy(const Event& span, int64_t origin);
  void AddMemset(const Event& span, int64_t origin);
  void AddSync(const Event& span);
  template <class Row>
  Row Work(const Event& span, int64_t origin) const;
  // The number in `args`, or else in the id's label, or else the id.
  int64_t NumberOf(int64_t from_args, int64_t id) const;

  const Labels& labels_;
  Assembler& assembler_;
};

}  // namespace wg::import::chrome
