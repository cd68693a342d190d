// The dashboard's own files.
#pragma once

#include <string>
#include <string_view>

#include "net/message.h"
#include "session/snapshot.h"

namespace wg::api {

// index.html, app.js or app.css, from $WARPGLASS_WEB_DIR if that is set. Throws an HttpError that
// says how to get them, if the build left them out.
std::string PageFile(std::string_view name);

// The dashboard and a trace's data, as one page that needs no server. Returns notes for the user.
std::vector<std::string> WriteStandalonePage(const session::Snapshot::Pointer& snapshot,
                                             const std::string& name, const net::Sink& sink);

}  // namespace wg::api
