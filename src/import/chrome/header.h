// What PyTorch writes beside its events: devices, rank, host and the date.
#pragma once

#include <string_view>

#include "import/assembler.h"

namespace wg::import::chrome {

// Takes one member of the document, with its raw value.
void ReadHeaderMember(std::string_view key, std::string_view value, Assembler& assembler);

}  // namespace wg::import::chrome
