#include "os/attach/refusals.h"

#include <elf.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/stat.h>

#include <charconv>

#include "os/cpu/call_frames.h"
#include "os/file.h"
#include "os/process_info.h"

namespace wg::os {
namespace {

// Whether all of the real, effective and saved IDs in such a line are `id`.
bool AllIdsAre(std::string_view ids, unsigned id) {
  return ids.starts_with(fmt::format("{0}\t{0}\t{0}\t", id));
}

std::string WhyForbidden(pid_t pid, int error_number) {
  const StatusFields ours(ProcessId());
  const StatusFields theirs(pid);
  const bool capable = (ours.Number("CapEff", 16) >> CAP_SYS_PTRACE & 1) != 0;
  const int scope = ReadSmallFile("/proc/sys/kernel/yama/ptrace_scope").value_or("0")[0] - '0';
  if (scope >= 3)
    return fmt::format("kernel.yama.ptrace_scope is {}, which turns ptrace off", scope);
  if (!capable) {
    const std::string_view lack = geteuid() == 0
                                      ? "root lacks CAP_SYS_PTRACE here, as in most containers"
                                      : "this user lacks CAP_SYS_PTRACE";
    if (!AllIdsAre(theirs.Text("Uid"), getuid())) {
      return fmt::format("it belongs to another user (ID {}), and {}", theirs.Number("Uid"), lack);
    }
    if (!AllIdsAre(theirs.Text("Gid"), getgid())) {
      return fmt::format("it runs in another group (ID {}), and {}", theirs.Number("Gid"), lack);
    }
    // The kernel gives root the files of a process that is not dumpable.
    struct stat info{};
    if (stat(fmt::format("/proc/{}/mem", pid).c_str(), &info) == 0 && info.st_uid != geteuid()) {
      return fmt::format("it is marked as not dumpable, and {}", lack);
    }
    if ((theirs.Number("CapPrm", 16) & ~ours.Number("CapPrm", 16)) != 0) {
      return fmt::format("it has more capabilities than Warpglass, and {}", lack);
    }
    // Yama also guards the memory, which gives EACCES. A filter would have let that be opened.
    if (scope > 0 && error_number == EACCES) {
      return fmt::format("kernel.yama.ptrace_scope is {}, which lets {} use ptrace on it, and {}",
                         scope, scope == 1 ? "only its ancestors" : "only administrators", lack);
    }
  }
  if (error_number != EACCES && ours.Number("Seccomp") == SECCOMP_MODE_FILTER) {
    return "a seccomp filter, such as a container's, forbids ptrace";
  }
  return fmt::format("the system refuses ptrace ({}), as SELinux, AppArmor or a sandbox may",
                     SystemMessage(error_number));
}

bool Is32Bit(pid_t thread) {
  const Descriptor program = TryToOpen(fmt::format("/proc/{}/exe", thread));
  char word_size = 0;
  return program && pread(program.number(), &word_size, 1, EI_CLASS) == 1 &&
         word_size == ELFCLASS32;
}

}  // namespace

StatusFields::StatusFields(pid_t id)
    : text_("\n" + ReadSmallFile(fmt::format("/proc/{}/status", id)).value_or("")) {}

std::string_view StatusFields::Text(std::string_view name) const {
  const std::string label = fmt::format("\n{}:\t", name);
  const size_t at = text_.find(label);
  if (at == std::string::npos) return {};
  const std::string_view rest = std::string_view(text_).substr(at + label.size());
  return rest.substr(0, rest.find('\n'));
}

uint64_t StatusFields::Number(std::string_view name, int base) const {
  const std::string_view digits = Text(name);
  uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  return number;
}

bool StatusFields::Ended() const {
  // A thread gives up its memory some time before it becomes a zombie.
  return Text("VmSize").empty();
}

AttachError ProcessGone(pid_t pid) {
  return {AttachError::Reason::kGone, "process {} is not running.", pid};
}

AttachError CannotAttach(pid_t pid, std::string_view cause) {
  return {AttachError::Reason::kOther, "cannot attach to process {}: {}.", pid, cause};
}

AttachError ProcessStopped(pid_t pid) {
  return CannotAttach(pid, fmt::format("it is stopped.\n  Let it go on with `kill -CONT {}`", pid));
}

AttachError PtraceForbidden(pid_t pid, int error_number) {
  return {AttachError::Reason::kForbidden, "cannot attach to process {}: {}.", pid,
          WhyForbidden(pid, error_number)};
}

pid_t LiveThreadOf(pid_t pid) {
  if (!StatusFields(pid).Ended()) return pid;
  for (const pid_t thread : ThreadsOf(pid)) {
    if (!StatusFields(thread).Ended()) return thread;
  }
  throw ProcessGone(pid);
}

void CheckAttachable(pid_t pid, const std::string& library) {
  const pid_t thread = LiveThreadOf(pid);
  const StatusFields status(thread);
  if (status.Text("State").starts_with('T')) throw ProcessStopped(pid);
  if (Is32Bit(thread)) throw CannotAttach(pid, "it is a 32-bit program");
  if (status.Text(cpu::kCalls.features_field).find(cpu::kCalls.shadow_stack_feature) !=
      std::string_view::npos) {
    throw CannotAttach(pid, "it runs with a shadow stack, which forbids calls from outside");
  }
  if (status.Number("Seccomp") == SECCOMP_MODE_STRICT) {
    throw CannotAttach(pid, "it is in seccomp's strict mode, in which loading a library is fatal");
  }
  const auto ours = StatusOfFile(library);
  const auto theirs = StatusOfFile(fmt::format("/proc/{}/root{}", thread, library));
  if (!ours || !theirs || ours->id != theirs->id) {
    throw CannotAttach(
        pid, fmt::format("it is in another mount namespace or root folder, where {} is {}.\n"
                         "  Run Warpglass inside the same container",
                         library, theirs ? "another file" : "missing"));
  }
}

}  // namespace wg::os
