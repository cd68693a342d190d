// Scripts that merge the ranks' traces into one file, as SGLang's does, put the rank before each
// process id: "[TP01] 4242" or "rank1_4242". Ranks use the same correlation ids, and on several
// hosts the same numbers for their GPUs, so each is a part of its own.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "import/assembler.h"
#include "import/chrome/event.h"

namespace wg::import::chrome {

// Empty if the label does not begin with a rank.
std::string_view RankPrefixOf(std::string_view label);

class MergedRanks {
 public:
  MergedRanks(const Labels& labels, Assembler& assembler)
      : labels_(labels), assembler_(assembler) {}

  // Before the rows of an event with this `pid`.
  void Enter(int64_t pid);
  void Finish();

 private:
  const Labels& labels_;
  Assembler& assembler_;
  std::map<std::string_view, int64_t> parts_;  // By prefix.
};

}  // namespace wg::import::chrome
