// Making inputs for the importers, and looking at what comes out.
#pragma once

#include <string>
#include <string_view>

#include "store/trace.h"

namespace wg::test {

// Computing it takes a header of CUDA's.
#ifdef WARPGLASS_CUDA
inline constexpr bool kHasOccupancy = true;
#else
inline constexpr bool kHasOccupancy = false;
#endif

// A file in tests/import/fixtures.
std::string Fixture(std::string_view name);
std::string Gzip(std::string_view bytes);
// The file that SQLite makes of `sql`.
std::string SqliteFile(const std::string& sql);

// A host plane with one launch inside a range, and then a GPU's plane with its kernel.
std::string SmallXplane(std::string_view device = "/device:GPU:2");

store::Trace ImportBytes(std::string_view bytes);
// The message with which the import fails; empty if it does not.
std::string RefusalOf(std::string_view bytes);

// A line for each row, in sorted order, with the cells of `columns` ("name,start_ns"), or of all.
std::string Rows(const store::Trace& trace, std::string_view table, std::string_view columns = {});
// Rows of every table.
std::string AllRows(const store::Trace& trace);

}  // namespace wg::test
