#include "api/page.h"

#include <cstdlib>

#include "api/trace_api.h"

// The assembler takes each file in as it is, with a zero after it.
#ifdef WARPGLASS_PAGE_DIR
#define WG_FILE_BYTES(file) ".incbin \"" WARPGLASS_PAGE_DIR "/" file "\"\n"
#else
#define WG_FILE_BYTES(file) ""
#endif
#define WG_EMBED(symbol, file)                                                       \
  asm(".pushsection .rodata\n" #symbol ":\n" WG_FILE_BYTES(file) ".byte 0\n" #symbol \
                                                                 "End:\n"            \
                                                                 ".popsection");     \
  extern "C" [[gnu::visibility("hidden")]] const char symbol[], symbol##End[]  // NOLINT

WG_EMBED(kPageHtml, "index.html");
WG_EMBED(kPageScript, "app.js");
WG_EMBED(kPageStyle, "app.css");

namespace wg::api {
namespace {

constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data: blob:; font-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'";

struct Asset {
  std::string_view path, name, type;
  const char *start, *end;
};

const Asset kAssets[] = {
    {"/", "index.html", "text/html; charset=utf-8", kPageHtml, kPageHtmlEnd},
    {"/app.js", "app.js", "text/javascript; charset=utf-8", kPageScript, kPageScriptEnd},
    {"/app.css", "app.css", "text/css; charset=utf-8", kPageStyle, kPageStyleEnd},
};

}  // namespace

std::string PageFile(std::string_view name) {
  if (const char* folder = std::getenv("WARPGLASS_WEB_DIR"); folder != nullptr && *folder != '\0') {
    const os::File file = os::File::OpenForReading(fmt::format("{}/{}", folder, name));
    std::string content(file.Size(), '\0');
    content.resize(file.ReadAt(0, content));
    return content;
  }
  for (const Asset& asset : kAssets) {
    if (asset.name == name && *asset.start != '\0') return {asset.start, asset.end - 1};
  }
  throw net::HttpError(501,
                       "this Warpglass was built without the dashboard's page.\n"
                       "  Install Node.js 18 or later with npm, and run scripts/build again.");
}

void AddPageRoutes(net::Router& router) {
  for (const Asset& asset : kAssets) {
    router.Add({"GET", std::string(asset.path), [&asset](const net::Request&) {
                  net::Response response =
                      net::Response::Of(std::string(asset.type), PageFile(asset.name));
                  response.headers.emplace_back("Content-Security-Policy", kPolicy);
                  return response;
                }});
  }
}

}  // namespace wg::api
