#include "cli/redirect_page.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "net/message.h"
#include "os/descriptor.h"

namespace wg::cli {

RedirectPage::RedirectPage(const std::string& url)
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path() /
                                      "warpglass-XXXXXX.html")) {
  constexpr int kSuffixBytes = 5;
  const os::Descriptor file(mkostemps(path_.data(), kSuffixBytes, O_CLOEXEC));  // With mode 0600.
  const std::string page = fmt::format(
      "<!doctype html>\n<meta http-equiv=\"refresh\" content=\"0;url={0}\">\n"
      "<title>Warpglass</title>\n<a href=\"{0}\">Open the dashboard</a>\n",
      url);
  if (file && write(file.number(), page.data(), page.size()) == std::ssize(page)) return;
  const int error_number = errno;
  if (file) unlink(path_.c_str());
  throw Error("cannot write {}: {}.", path_, SystemMessage(error_number));
}

std::string RedirectPage::url() const { return "file://" + net::PercentEncoded(path_, "/"); }

RedirectPage::~RedirectPage() { unlink(path_.c_str()); }

}  // namespace wg::cli
