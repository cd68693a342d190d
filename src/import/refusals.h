// Files that people are likely to bring and Warpglass does not read, and what they can do instead.
#pragma once

#include <string>

#include "import/database.h"
#include "import/input.h"

namespace wg::import {

std::string WhyNotATrace(const Input& input);
std::string WhyNotATrace(const Input& input, const Database& database);
// Throws NotATrace if the input is of a known kind.
void RefuseIfKnown(const Input& input);

}  // namespace wg::import
