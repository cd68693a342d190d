// Decodes copies of CPython's line tables and strings. Both take any bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace wg::probe::stacks {

// The line of the instruction `position` bytes into the code of Python 3.`minor`; 0 if it has none.
int64_t PythonLine(int minor, std::string_view table, int64_t first_line, int64_t position);

// Characters of 1, 2 or 4 bytes as UTF-8. A file name gets back the bytes that Python had escaped.
std::string PythonText(std::string_view characters, size_t width);

}  // namespace wg::probe::stacks
