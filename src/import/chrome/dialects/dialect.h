// Each tool has its own way to put GPU work into Chrome's format, mostly through the names of its
// tracks, which may come last in the file. So spans without PyTorch's categories wait, and then go
// to the first dialect that knows them. A dialect is one file here and one line in dialect.cpp.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string_view>

#include "import/assembler.h"
#include "import/chrome/event.h"
#include "import/chrome/spans.h"
#include "store/spool.h"

namespace wg::import::chrome {

// A moment on a track.
struct Spot {
  int64_t pid;
  int64_t tid;
  int64_t time_ns;

  auto operator<=>(const Spot&) const = default;
};

struct ArrowEnd {
  int64_t id;
  bool is_tail;
  Spot spot;
};

struct Undecided {
  std::string_view ProcessName(const Event& span) const;
  std::string_view ThreadName(const Event& span) const;
  bool AnyProcessName(const std::function<bool(std::string_view)>& fits) const;
  bool AnyEarlySpan(const std::function<bool(const Event&)>& fits) const;

  store::Spool<Event>& spans;
  store::Spool<ArrowEnd>& arrows;
  SpanTranslator& translator;
  Assembler& assembler;
  bool used_arrows = false;
  // For a tool whose counters are in made-up processes. False leaves the sample out.
  std::function<bool(store::SampleRow&)> place_counter;
};

// Each returns false, having done nothing, if the file is not its tool's.
bool TranslateProton(Undecided& file);
bool TranslateRocprof(Undecided& file);
bool TranslateRpd(Undecided& file);
bool TranslateTensorFlow(Undecided& file);
bool TranslateUnitrace(Undecided& file);
bool TranslateXla(Undecided& file);
// Tries them all.
bool TranslateDialect(Undecided& file);

// What an arrow may start from or lead to.
enum class Side : uint8_t { kNeither, kCall, kWork };

// For tools that tie work to its call by arrows alone. Visits every span in the file's order, with
// a correlation id for each call, and for the work that an arrow leads to from one.
void ForEachJoinedByArrows(Undecided& file, const std::function<Side(const Event&)>& side_of,
                           const std::function<void(Event&, Side)>& visit);

// For AMD's names of what the GPU did, such as "CopyHostToDevice". Kind::kOther for a barrier.
Kind KindOfHipOperation(std::string_view name);

}  // namespace wg::import::chrome
