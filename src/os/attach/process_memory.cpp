#include "os/attach/process_memory.h"

#include <fcntl.h>

#include <cerrno>

#include "os/attach/refusals.h"

namespace wg::os {

ProcessMemory::ProcessMemory(pid_t pid) {
  const std::string path = fmt::format("/proc/{}/mem", LiveThreadOf(pid));
  file_ = Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (file_) return;
  const int error_number = errno;
  if (error_number == EACCES || error_number == EPERM) throw PtraceForbidden(pid, EACCES);
  throw CannotAttach(pid, fmt::format("cannot open {}: {}", path, SystemMessage(error_number)));
}

std::string ProcessMemory::Read(uint64_t address, size_t bytes) const {
  std::string content(bytes, '\0');
  const ssize_t got = pread(file_.number(), content.data(), bytes, static_cast<off_t>(address));
  content.resize(std::max<ssize_t>(got, 0));
  return content;
}

std::string ProcessMemory::ReadText(uint64_t address, size_t most_bytes) const {
  const std::string bytes = Read(address, most_bytes);
  return bytes.substr(0, bytes.find('\0'));
}

bool ProcessMemory::Write(uint64_t address, std::string_view bytes) const {
  return pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
         std::ssize(bytes);
}

}  // namespace wg::os
