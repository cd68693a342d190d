// Values as users write them on a command line. Each parser throws a UsageError.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wg {

int64_t ParseCount(std::string_view text);

// Such as "2.5".
double ParseDecimal(std::string_view text);

// "500MB", "16GiB". A bare number is bytes.
int64_t ParseBytes(std::string_view text);

// "250ms", "1.5s", "2m". The units are ns, us, ms, s, m, h and d; a bare number is seconds.
int64_t ParseDurationNs(std::string_view text);

// Exactly, in the largest unit up to seconds that allows it.
std::string FormatDurationExactly(int64_t ns);

}  // namespace wg
