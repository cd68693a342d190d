#include "team/client/follower.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>

#include "os/clock.h"
#include "os/shared_with_forks.h"

namespace wg::upload {
namespace {

// Each part costs the server two flushes of its disk, so a fleet should not send them faster.
constexpr int64_t kPeriodNs = os::kSecondNs;
constexpr int64_t kFirstPeriodNs = 50 * os::kMillisecondNs;
constexpr unsigned kOrphanSeconds = 30;
constexpr char kSent = '+';
constexpr char kNotSent = '-';

// False after `wait_ns`, or as soon as `interruption` can be read.
bool AwaitInput(const os::Descriptor& link, int64_t wait_ns,
                const os::Descriptor& interruption = {}) {
  std::array<pollfd, 2> inputs{{{link.number(), POLLIN}, {interruption.number(), POLLIN}}};
  const timespec wait = os::ToTimespec(wait_ns);
  TEMP_FAILURE_RETRY(ppoll(inputs.data(), inputs.size(), &wait, nullptr));
  return inputs[0].revents != 0;
}

// The process must hold nothing of the job's: a reader of its output would wait for us.
void StandAside(const os::Descriptor& link, const os::File& file) {
  setpgid(0, 0);
  prctl(PR_SET_NAME, "wg-uploader");
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGTTOU}) std::signal(signal, SIG_IGN);
  std::signal(SIGALRM, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const int null = open("/dev/null", O_RDWR);
  dup2(null, STDIN_FILENO);
  dup2(null, STDOUT_FILENO);
  const int highest = std::max(link.number(), file.descriptor());
  for (int number = STDERR_FILENO + 1; number < highest; ++number) {
    if (number != link.number() && number != file.descriptor()) close(number);
  }
  closefrom(highest + 1);
}

class Following {
 public:
  Following(const FollowOptions& options, const os::Descriptor& link,
            std::atomic<int64_t>& asked_ns)
      : options_(options), link_(link), asked_ns_(asked_ns), path_(options.path) {}

  std::string Run(const os::File& file) {
    while (!options_.live && !whole_) Pause(kPeriodNs);
    Uploader uploader(options_.destination,
                      options_.live ? file.Duplicate() : os::File::OpenForReading(path_),
                      options_.labels);
    Backoff backoff;
    bool announced = false;
    for (int last_tries = 2;;) {
      try {
        asked_ns_ = os::NowNs();
        const Uploader::Stage stage = uploader.Step(whole_);
        backoff.Reset();
        if (stage >= Uploader::Stage::kSent) return uploader.page();
        if (!announced && !whole_ && !uploader.page().empty()) {
          announced = true;
          options_.on_page(uploader.page());
        }
        Pause(stage == Uploader::Stage::kBehind ? 0 : announced ? kPeriodNs : kFirstPeriodNs);
      } catch (const Unavailable&) {
        // Nobody should wait for a server that is down.
        if (whole_ && --last_tries == 0) throw;
        Pause(backoff.NextNs());
      }
    }
  }

 private:
  // Ends early when the file becomes whole.
  void Pause(int64_t wait_ns) {
    asked_ns_ = 0;
    if (whole_ || !AwaitInput(link_, wait_ns)) return;
    whole_ = true;
    dup2(STDOUT_FILENO, STDERR_FILENO);
    std::string path(PATH_MAX, '\0');
    if (const ssize_t size = recv(link_.number(), path.data(), path.size(), 0); size > 0) {
      path_ = path.substr(0, size);
      return;
    }
    // Our parent was killed.
    alarm(kOrphanSeconds);
  }

  const FollowOptions& options_;
  const os::Descriptor& link_;
  std::atomic<int64_t>& asked_ns_;
  std::string path_;
  bool whole_ = false;
};

}  // namespace

Follower::Follower(const FollowOptions& options, const os::File& file)
    : asked_ns_(os::MakeSharedWithForks<std::atomic<int64_t>>()) {
  std::array<int, 2> ends{-1, -1};
  const bool paired = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0;
  link_ = os::Descriptor(ends[0]);
  const os::Descriptor theirs(ends[1]);
  const pid_t child = paired && asked_ns_ ? fork() : -1;
  if (child < 0) failure_ = fmt::format("cannot start the uploader: {}.", SystemMessage(errno));
  if (child > 0) pid_ = child;
  if (child != 0) return;

  StandAside(theirs, file);
  std::string outcome;
  try {
    outcome = kSent + Following(options, theirs, *asked_ns_).Run(file);
  } catch (const std::exception& error) {
    outcome = kNotSent + std::string(error.what());
  }
  send(theirs.number(), outcome.data(), outcome.size(), MSG_NOSIGNAL);
  _exit(0);
}

Follower::~Follower() {
  // One that has closed its end may have been reaped, and its id given to another.
  if (!finished_ && pid_ != 0 && !AwaitInput(link_, 0)) kill(pid_, SIGKILL);
}

Follower::Outcome Follower::Finish(const std::string& path, int64_t wait_ns) {
  finished_ = true;
  if (!failure_.empty()) return {false, failure_};
  send(link_.number(), path.data(), path.size(), MSG_NOSIGNAL);
  // A server that has kept a request waiting has already had some of its time.
  const int64_t asked_ns = *asked_ns_;
  if (asked_ns != 0) wait_ns = std::max<int64_t>(0, wait_ns - (os::NowNs() - asked_ns));
  sigset_t stopping;
  sigemptyset(&stopping);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&stopping, signal);
  const os::Descriptor signals(signalfd(-1, &stopping, SFD_CLOEXEC));
  if (!AwaitInput(link_, wait_ns, signals)) {
    kill(pid_, SIGKILL);  // It has not closed its end, so the id is still its own.
    return {false, "the server has not taken all of it yet."};
  }
  std::string outcome(4096, '\0');
  ssize_t size = recv(link_.number(), outcome.data(), outcome.size(), 0);
  // If it ended without reading our message, that error comes before its own last message.
  if (size < 0) size = recv(link_.number(), outcome.data(), outcome.size(), 0);
  if (size <= 0) return {false, "the uploader was killed."};
  return {outcome[0] == kSent, outcome.substr(1, size - 1)};
}

}  // namespace wg::upload
