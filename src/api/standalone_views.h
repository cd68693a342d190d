// The views in an exported page, which web/src/offline/views.ts reads.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "session/snapshot.h"

namespace wg::api {

// Adds a member for each view, under its path, and the member `export` with what they share.
// Returns a note for each view of which a page would show more rows than were written.
std::vector<std::string> WriteStandaloneViews(JsonWriter& data, const session::Snapshot& snapshot);

}  // namespace wg::api
