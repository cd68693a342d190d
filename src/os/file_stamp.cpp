#include "os/file_stamp.h"

#include <sys/stat.h>

#include "os/clock.h"

namespace wg::os {

FileStamp FileStamp::Of(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return {};
  const auto ns = [](const timespec& time) { return time.tv_sec * kSecondNs + time.tv_nsec; };
  return {static_cast<uint64_t>(info.st_size), ns(info.st_mtim), ns(info.st_ctim)};
}

FileStamp FileStamp::OfExecutable() { return Of("/proc/self/exe"); }

}  // namespace wg::os
