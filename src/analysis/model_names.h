// Analysis is written in the model's terms, so it uses the model's names without their prefix.
#pragma once

#include "model/numbers.h"

namespace wg::analysis {
using namespace model;
}
