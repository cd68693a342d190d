// What the name of an option, or of a NAME=value argument, says about it.
#pragma once

#include <string_view>

namespace wg {

// Whether it reads as a name that a person chose, such as num_layers or model.fp16, and not as
// random text. Give it without its dashes.
bool IsPlausibleName(std::string_view name);

// Such as --hf-token, DB_PASSWORD or --apiKey, but not --max-tokens or --pin-memory.
bool IsNamedLikeSecret(std::string_view name);

}  // namespace wg
