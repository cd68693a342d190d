#include "probe/stacks/thread_probe.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "os/clock.h"
#include "os/descriptor.h"
#include "os/launch/open_descriptors.h"
#include "os/thread.h"

namespace wg::probe::stacks {
namespace {

constexpr size_t kStackBytes = 15 << 10;
constexpr size_t kRingBytes = 64 << 10;  // Whole pages, of any size that Linux has.
constexpr size_t kRegisterCount = std::popcount(os::cpu::kPerfRegisters);

size_t PageBytes() { return static_cast<size_t>(getpagesize()); }

// Empty if it cannot be read.
std::string ReadTaskFile(uint32_t thread, const char* name) {
  const std::string path = fmt::format("/proc/self/task/{}/{}", thread, name);
  const os::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(256, '\0');
  text.resize(file ? std::max<ssize_t>(read(file.number(), text.data(), text.size()), 0) : 0);
  return text;
}

// By the number of the system call. A wait for any of several descriptors may be for anything.
wire::Waiting WaitIn(int64_t call) {
  using enum wire::Waiting;
  switch (call) {
    case SYS_read:
    case SYS_pread64:
    case SYS_readv:
    case SYS_recvfrom: return kRead;
    case SYS_write:
    case SYS_pwrite64:
    case SYS_writev:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_msync:
    case SYS_ftruncate:
    case SYS_sendfile:
    case SYS_sendto: return kWrite;
    case SYS_openat:
    case SYS_close: return kDisk;
    case SYS_nanosleep:
    case SYS_clock_nanosleep: return kSleep;
    case SYS_futex: return kLock;
    case SYS_wait4:
    case SYS_waitid: return kChild;
    default: return kUnknown;
  }
}

}  // namespace

std::optional<ThreadActivity> ActivityOfThread(uint32_t thread) {
  static const bool says_where = !ReadTaskFile(os::ThreadId(), "syscall").empty();
  // "running", or the call's number and arguments, the stack pointer and the program counter.
  if (const std::string call = says_where ? ReadTaskFile(thread, "syscall") : ""; !call.empty()) {
    const size_t last = call.rfind(' ');
    if (last == std::string::npos) return ThreadActivity{};
    const auto number_after = [&](size_t space) {
      return std::strtoull(&call[space + 1], nullptr, 16);
    };
    return ThreadActivity{true,
                          {number_after(last), number_after(call.rfind(' ', last - 1))},
                          WaitIn(std::strtoll(call.c_str(), nullptr, 10))};
  }
  const std::string status = ReadTaskFile(thread, "stat");
  const size_t name_end = status.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const char state = status[name_end + 2];
  if (state == 'Z' || state == 'X') return std::nullopt;
  return ThreadActivity{.blocked = state != 'R',
                        .waits_for = state == 'D' ? wire::Waiting::kDisk : wire::Waiting::kUnknown};
}

int64_t ThreadCpuNs(uint32_t thread) {
  // The kernel's name for a thread's clock, as pthread_getcpuclockid would give it.
  const auto clock = static_cast<clockid_t>(~thread << 3 | 6);
  timespec used{};
  return clock_gettime(clock, &used) == 0 ? used.tv_sec * os::kSecondNs + used.tv_nsec : -1;
}

int64_t BytesWrittenBy(uint32_t thread) {
  constexpr std::string_view kField = "wchar:";
  const std::string counts = ReadTaskFile(thread, "io");
  const size_t at = counts.find(kField);
  return at == std::string::npos ? 0 : std::strtoll(&counts[at + kField.size()], nullptr, 10);
}

void LeaveSharedDescriptors() {
  constexpr unsigned kUnshare = 2;  // CLOSE_RANGE_UNSHARE
  syscall(os::kCloseRangeCall, 0U, ~0U, kUnshare);
}

uint64_t PerfSample::WordAt(uint64_t address) const {
  uint64_t word = 0;
  const uint64_t offset = address - at.sp;
  if (offset < stack.size() && stack.size() - offset >= sizeof(word))
    std::memcpy(&word, &stack[offset], sizeof(word));
  return word;
}

std::optional<PerfSampler> PerfSampler::Open(uint32_t thread, int64_t interval_ns, int& error) {
  perf_event_attr wanted{};
  wanted.size = sizeof(wanted);
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.config = PERF_COUNT_SW_TASK_CLOCK;
  wanted.sample_period = interval_ns;
  wanted.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = os::cpu::kPerfRegisters;
  wanted.sample_stack_user = kStackBytes;
  os::Descriptor event;
  // Time in system calls is sampled too, where that is allowed.
  for (const bool user_only : {false, true}) {
    wanted.exclude_kernel = user_only;
    event = os::Descriptor(static_cast<int>(
        syscall(SYS_perf_event_open, &wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)));
    if (event) break;
  }
  void* ring = event ? mmap(nullptr, PageBytes() + kRingBytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                            event.number(), 0)
                     : MAP_FAILED;
  error = errno;
  if (ring == MAP_FAILED) return std::nullopt;
  return PerfSampler(static_cast<char*>(ring));
}

void PerfSampler::Unmap::operator()(char* ring) const { munmap(ring, PageBytes() + kRingBytes); }

void PerfSampler::Copy(uint64_t position, void* to, size_t size) const {
  const char* data = ring_.get() + PageBytes();
  const size_t offset = position % kRingBytes;
  const size_t first = std::min(size, kRingBytes - offset);
  std::memcpy(to, data + offset, first);
  std::memcpy(static_cast<char*>(to) + first, data, size - first);
}

int64_t PerfSampler::TakeLatest(PerfSample& sample) {
  auto* control = reinterpret_cast<perf_event_mmap_page*>(ring_.get());
  const uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
  if (head == control->data_tail) return 0;
  const auto word = [&](uint64_t position, size_t index) {
    uint64_t value = 0;
    Copy(position + index * sizeof(value), &value, sizeof(value));
    return value;
  };
  // After its header, a sample has the ABI, the registers, the room for the stack, the stack and
  // the number of bytes in it. A record of loss has an id and a count.
  int64_t count = 0;
  std::optional<uint64_t> latest;
  perf_event_header header{};
  for (uint64_t at = control->data_tail; at < head; at += std::max<size_t>(header.size, 8)) {
    Copy(at, &header, sizeof(header));
    if (header.type == PERF_RECORD_LOST) count += static_cast<int64_t>(word(at, 2));
    if (header.type != PERF_RECORD_SAMPLE || word(at, 1) != PERF_SAMPLE_REGS_ABI_64) continue;
    ++count;
    latest = at;
  }
  if (latest) {
    sample.at = os::cpu::FromPerfSample([&](size_t index) { return word(*latest, 2 + index); });
    const uint64_t room = std::min<uint64_t>(word(*latest, 2 + kRegisterCount), kStackBytes);
    const uint64_t stack = *latest + (3 + kRegisterCount) * sizeof(uint64_t);
    sample.stack.resize(room == 0 ? 0 : std::min(room, word(stack + room, 0)));
    if (!sample.stack.empty()) Copy(stack, sample.stack.data(), sample.stack.size());
  }
  __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
  return latest ? count : 0;
}

}  // namespace wg::probe::stacks
