#pragma once

#include "import/assembler.h"
#include "import/chrome/event.h"

namespace wg::import::chrome {

// Reads back a row that Warpglass exported. `wg` names its table, and `row` or else `args` holds
// its columns; with `args`, its name is the event's. A text that is not UTF-8 is in hex, as
// COLUMN_hex.
void AddOwnRow(const RawEvent& event, Assembler& assembler);

}  // namespace wg::import::chrome
