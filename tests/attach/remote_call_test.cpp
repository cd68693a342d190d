#include "os/attach/remote_call.h"

#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <random>

#include "os/attach/mappings.h"
#include "os/clock.h"
#include "os/cpu/call_frames.h"
#include "os/process_info.h"
#include "support/paths.h"
#include "support/run.h"

namespace wg::os {
namespace {

using testing::HasSubstr;
using Reason = AttachError::Reason;

constexpr const char* kUnharmed = "ready\ndone\n";

std::string TestLibrary() { return test::BuildPath("tests/attach/libattach_library.so"); }

void AwaitCondition(const std::function<bool()>& holds) {
  const int64_t deadline_ns = NowNs() + 120 * kSecondNs;
  while (!holds()) {
    if (NowNs() > deadline_ns) throw Error("what the test waits for never happens");
    SleepNs(kMillisecondNs);
  }
}

// A run of target.cpp.
class TargetJob {
 public:
  explicit TargetJob(const std::string& mode, const test::RunOptions& options = {})
      : child_({test::BuildPath("tests/attach/attach_target"), mode, MakeFifo()}, options) {
    child_.WaitForOutput("ready\n");
  }

  pid_t pid() const { return child_.pid(); }
  test::Child& child() { return child_; }
  std::string log() const { return folder_ / "log"; }
  void Call(const char* function = "Note") const {
    CallInProcess(pid(), TestLibrary(), function, log());
  }
  // The name of the thread of each call.
  std::string Notes() const { return ReadSmallFile(log()).value_or(""); }
  int64_t Calls() const { return std::ranges::count(Notes(), '\n'); }
  void AwaitState(char state) const {
    AwaitCondition([&] { return StatusOfProcess(pid())->state == state; });
  }

  // Returns all that it has printed.
  std::string Finish() {
    File fifo = File::OpenForAppending(folder_ / "fifo");
    fifo.Write("x");
    const test::Outcome outcome = child_.Wait();
    EXPECT_EQ(outcome.status, 0);
    return outcome.out + outcome.err;
  }

 private:
  std::string MakeFifo() const {
    mkfifo((folder_ / "fifo").c_str(), 0600);
    return folder_ / "fifo";
  }

  test::TempDir folder_;
  test::Child child_;
};

// Runs `work` in a fork, which is killed with this object.
class ForkedCaller {
 public:
  explicit ForkedCaller(const std::function<std::string()>& work) : pid_(fork()) {
    if (pid_ != 0) return;
    try {
      result_.Write(work());
    } catch (const std::exception& error) {
      result_.Write(error.what());
    }
    _exit(0);
  }
  ~ForkedCaller() { Kill(); }

  // These return what `work` has returned or thrown.
  std::string Wait() {
    if (pid_ > 0) waitpid(std::exchange(pid_, 0), nullptr, 0);
    return result_.FirstBytes(4096);
  }
  std::string KillAndWait() {
    Kill();
    return Wait();
  }

 private:
  void Kill() {
    if (pid_ <= 0) return;
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), nullptr, 0);
  }

  File result_ = File::CreateInMemory("result");
  pid_t pid_;
};

// The message of the AttachError that `call` throws.
std::string RefusalOf(Reason reason, const std::function<void()>& call) {
  try {
    call();
  } catch (const AttachError& error) {
    return error.reason == reason ? error.what() : "another reason";
  }
  return "no refusal";
}

class RemoteCall : public testing::Test {
 protected:
  void SetUp() override {
    if (!cpu::kCalls.supported) GTEST_SKIP() << "attaching is not written for this processor";
    static const bool allowed = [] {
      const TargetJob job("read");
      return ForkedCaller([&] {
               return ptrace(PTRACE_SEIZE, job.pid(), nullptr, nullptr) == 0 ? "yes" : "no";
             }).Wait() == "yes";
    }();
    if (!allowed) GTEST_SKIP() << "ptrace is not allowed here";
  }
};

class RemoteCallInMode : public RemoteCall, public testing::WithParamInterface<const char*> {};

TEST_P(RemoteCallInMode, EveryCallRunsOnceAndTheJobNoticesNone) {
  TargetJob job(GetParam());
  for (int i = 0; i < 100; ++i) job.Call();
  EXPECT_EQ(job.Calls(), 100);
  EXPECT_EQ(job.Finish(), kUnharmed);
}

TEST_P(RemoteCallInMode, TheThreadGetsBackByItselfIfTheCallerDiesDuringTheCall) {
  TargetJob job(GetParam());
  ForkedCaller caller([&] { return job.Call("NoteAndWait"), "returned"; });
  AwaitCondition([&] { return job.Calls() == 1; });
  EXPECT_EQ(caller.KillAndWait(), "");
  std::filesystem::remove(job.log());
  job.Call();
  EXPECT_EQ(job.Finish(), kUnharmed);
}

INSTANTIATE_TEST_SUITE_P(, RemoteCallInMode,
                         testing::Values("read", "poll", "epoll", "sleep", "condition", "busy",
                                         "threads", "main_ends"),
                         [](const auto& mode) { return mode.param; });

// Not epoll: it gives EINTR if the caller dies just after stopping the thread.
class KilledCallerInMode : public RemoteCallInMode {};

void KillCallerAfter(int64_t delay_ns, const TargetJob& job) {
  ForkedCaller caller([&]() -> std::string {
    for (;;) job.Call();
  });
  SleepNs(delay_ns);
  EXPECT_EQ(caller.KillAndWait(), "");
}

TEST_P(KilledCallerInMode, TheJobIsUnharmedWheneverTheCallerDies) {
  std::mt19937 random(1);
  // Several jobs, so that some callers die during the first dlopen.
  for (int jobs = 0; jobs < 3; ++jobs) {
    TargetJob job(GetParam());
    for (int i = 0; i < 20; ++i) KillCallerAfter(static_cast<int64_t>(random() % 5'000'000), job);
    job.Call();
    EXPECT_EQ(job.Finish(), kUnharmed);
  }
}

INSTANTIATE_TEST_SUITE_P(, KilledCallerInMode,
                         testing::Values("read", "poll", "sleep", "condition", "busy"),
                         [](const auto& mode) { return mode.param; });

TEST_F(RemoteCall, ASleepEndsThoughCallsKeepComing) {
  TargetJob job("sleep_then_read");
  ForkedCaller caller([&]() -> std::string {
    for (;;) job.Call();
  });
  job.child().WaitForOutput("awake\n");
  EXPECT_EQ(caller.KillAndWait(), "");
  EXPECT_EQ(job.Finish(), "ready\nawake\ndone\n");
}

TEST_F(RemoteCall, EachSignalIsDeliveredOnce) {
  TargetJob job("signals");
  std::mt19937 random(2);
  for (int callers = 0; callers < 50; ++callers) {
    const ForkedCaller caller([&]() -> std::string {
      for (;;) job.Call();
    });
    for (int i = 0; i < 10; ++i) {
      SleepNs(static_cast<int64_t>(random() % 600'000));
      ASSERT_EQ(sigqueue(job.pid(), SIGRTMIN, {}), 0);
    }
  }
  job.Call();  // It waits for the last of the others, which holds signals back.
  EXPECT_EQ(job.Finish(), "ready\n500 signals\ndone\n");
}

TEST_F(RemoteCall, ASignalDuringTheCallStillInterruptsTheWait) {
  for (const char* mode : {"read", "poll", "epoll"}) {
    TargetJob job(mode);
    job.AwaitState('S');
    ForkedCaller caller([&] { return job.Call("NoteAndWait"), "returned"; });
    AwaitCondition([&] { return job.Calls() == 1; });
    kill(job.pid(), SIGRTMIN);
    std::filesystem::remove(job.log());
    EXPECT_EQ(caller.Wait(), "returned");
    EXPECT_EQ(job.child().Wait().out, "ready\ninterrupted\ndone\n") << mode;
  }
}

TEST_F(RemoteCall, TheJobCanBeStoppedAndContinuedDuringTheCall) {
  TargetJob job("poll");
  ForkedCaller caller([&] { return job.Call("NoteAndWait"), "returned"; });
  AwaitCondition([&] { return job.Calls() == 1; });
  kill(job.pid(), SIGSTOP);
  ASSERT_EQ(waitpid(job.pid(), nullptr, WUNTRACED), job.pid());
  std::filesystem::remove(job.log());
  kill(job.pid(), SIGCONT);
  EXPECT_EQ(caller.Wait(), "returned");
  EXPECT_EQ(job.Finish(), kUnharmed);
}

TEST_F(RemoteCall, ACallIsNotMadeInsideOneWhoseCallerHasDied) {
  TargetJob job("read");
  ForkedCaller first([&] { return job.Call("NoteAndWait"), "returned"; });
  AwaitCondition([&] { return job.Calls() == 1; });
  first.KillAndWait();
  ForkedCaller second([&] { return job.Call(), "returned"; });
  SleepNs(100 * kMillisecondNs);
  EXPECT_EQ(job.Calls(), 1);
  std::filesystem::remove(job.log());
  EXPECT_EQ(second.Wait(), "returned");
  EXPECT_EQ(job.Finish(), kUnharmed);
}

TEST_F(RemoteCall, TwoCallersTakeTurns) {
  TargetJob job("read");
  const auto call_often = [&] {
    for (int i = 0; i < 50; ++i) job.Call();
    return "returned";
  };
  ForkedCaller first(call_often), second(call_often);
  EXPECT_EQ(first.Wait(), "returned");
  EXPECT_EQ(second.Wait(), "returned");
  EXPECT_EQ(job.Calls(), 100);
  EXPECT_EQ(job.Finish(), kUnharmed);
}

void AwaitAllAsleep(pid_t pid) {
  AwaitCondition([&] {
    return std::ranges::all_of(ThreadsOf(pid), [&](pid_t thread) {
      return StatusOfThread(pid, thread).value_or(TaskStatus{}).state == 'S';
    });
  });
}

TEST_F(RemoteCall, PrefersAThreadOfTheDriver) {
  TargetJob job("threads");
  AwaitAllAsleep(job.pid());
  job.Call();
  EXPECT_EQ(job.Notes(), "cuda-EvtHandlr\n");
}

TEST_F(RemoteCall, PassesOverThreadsWithASmallStackOrWaitingForALock) {
  TargetJob job("unfit");
  AwaitAllAsleep(job.pid());
  job.Call();
  EXPECT_EQ(job.Notes(), "attach_target\n");
}

TEST_F(RemoteCall, WorksAfterLibcWasReplacedOnDisk) {
  const test::TempDir folder;
  for (const std::string& path : MappedFilesOf(ProcessId())) {
    if (path.ends_with("/libc.so.6") || path.find("/libc-2.") != std::string::npos) {
      std::filesystem::copy_file(path, folder / "libc.so.6");
    }
  }
  TargetJob job("read", {.environment = {"LD_PRELOAD=" + folder / "libc.so.6"}});
  std::filesystem::remove(folder / "libc.so.6");
  test::WriteFile(folder / "libc.so.6", "something else");
  EXPECT_THAT(MappedFilesOf(job.pid()), testing::Contains(folder / "libc.so.6").Times(1));
  job.Call();
  EXPECT_EQ(job.Calls(), 1);
  EXPECT_EQ(job.Finish(), kUnharmed);
}

TEST_F(RemoteCall, SaysWhyALibraryOrFunctionCannotBeUsed) {
  TargetJob job("read");
  const test::TempDir folder;
  const auto load = [&] { CallInProcess(job.pid(), folder / "bad.so", "Note", ""); };
  EXPECT_THAT(RefusalOf(Reason::kOther, load), HasSubstr("cannot find"));
  test::WriteFile(folder / "bad.so", std::string(4096, 'x'));
  EXPECT_THAT(RefusalOf(Reason::kOther, load), HasSubstr("bad.so: invalid ELF header"));
  EXPECT_THAT(RefusalOf(Reason::kOther, [&] { job.Call("Absent"); }),
              HasSubstr("has no function Absent"));
  EXPECT_EQ(job.Finish(), kUnharmed);
}

TEST_F(RemoteCall, AProcessThatHasEndedIsGone) {
  TargetJob job("read");
  EXPECT_THAT(RefusalOf(Reason::kGone, [&] { job.Call("Exit"); }), HasSubstr("is not running"));
  EXPECT_THAT(RefusalOf(Reason::kGone, [&] { job.Call(); }), HasSubstr("is not running"));
  EXPECT_EQ(job.child().Wait().status, 0);  // The status is still there for its parent.
  EXPECT_THAT(RefusalOf(Reason::kGone, [&] { job.Call(); }), HasSubstr("is not running"));
  EXPECT_THAT(MappedFilesOf(job.pid()), testing::IsEmpty());
}

TEST_F(RemoteCall, AStoppedProcessStaysStopped) {
  TargetJob job("read");
  kill(job.pid(), SIGSTOP);
  job.AwaitState('T');
  EXPECT_THAT(RefusalOf(Reason::kOther, [&] { job.Call(); }), HasSubstr("it is stopped"));
  EXPECT_EQ(StatusOfProcess(job.pid())->state, 'T');
  kill(job.pid(), SIGCONT);
  EXPECT_EQ(job.Finish(), kUnharmed);
}

TEST_F(RemoteCall, NamesTheDebuggerOfATracedProcess) {
  TargetJob job("read");
  const ForkedCaller debugger([&] {
    prctl(PR_SET_NAME, "debugger");
    ptrace(PTRACE_SEIZE, job.pid(), nullptr, nullptr);
    test::WriteFile(job.log(), "\n");
    return pause(), "";
  });
  AwaitCondition([&] { return job.Calls() == 1; });
  EXPECT_THAT(RefusalOf(Reason::kOther, [&] { job.Call(); }), HasSubstr("traced by debugger"));
}

TEST_F(RemoteCall, RefusesAStaticProgram) {
  test::Child job({test::BuildPath("tests/attach/attach_static_target")});
  job.WaitForOutput("ready\n");
  EXPECT_THAT(
      RefusalOf(Reason::kOther, [&] { CallInProcess(job.pid(), TestLibrary(), "Note", ""); }),
      HasSubstr("linked statically"));
}

TEST_F(RemoteCall, RefusesAProcessThatSeesAnotherFileAtThePath) {
  TargetJob job("read");
  const test::TempDir folder;
  test::WriteFile(folder / "library.so", "");
  const std::string said =
      ForkedCaller([&]() -> std::string {
        if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0 ||
            mount(TestLibrary().c_str(), (folder / "library.so").c_str(), "", MS_BIND, nullptr) !=
                0) {
          return "";
        }
        return RefusalOf(Reason::kOther,
                         [&] { CallInProcess(job.pid(), folder / "library.so", "Note", ""); });
      }).Wait();
  if (said.empty()) GTEST_SKIP() << "this user cannot make a mount namespace";
  EXPECT_THAT(said, HasSubstr("another mount namespace"));
}

TEST_F(RemoteCall, NamesASeccompFilterThatForbidsPtrace) {
  TargetJob job("read");
  ForkedCaller caller([&] {
    std::array<sock_filter, 4> rules{
        {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog filter{rules.size(), rules.data()};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
    return RefusalOf(Reason::kForbidden, [&] { job.Call(); });
  });
  EXPECT_THAT(caller.Wait(), HasSubstr("a seccomp filter"));
  EXPECT_EQ(job.Finish(), kUnharmed);
}

TEST_F(RemoteCall, SaysWhyAnOrdinaryUserMayNotAttach) {
  TargetJob job("undumpable");
  const bool is_root = geteuid() == 0;
  ForkedCaller caller([&]() -> std::string {
    constexpr uid_t kNobody = 65534;
    if (is_root && setuid(kNobody) != 0) return "";
    // Any file will do that this user can see.
    return RefusalOf(Reason::kForbidden,
                     [&] { CallInProcess(job.pid(), "/dev/null", "Note", ""); });
  });
  const std::string said = caller.Wait();
  if (said.empty()) GTEST_SKIP() << "root cannot become another user here";
  EXPECT_THAT(said, HasSubstr(is_root ? "belongs to another user" : "not dumpable"));
  EXPECT_EQ(job.Finish(), kUnharmed);
}

TEST(Mappings, APathMayHoldSpacesAndBeDeleted) {
  const std::vector<Region> mappings = ParseRegions(
      "1000-3000 r-xp 00002000 fe:00 18       /a b/libc.so.6 (deleted)\n"
      "4000-5000 rw-p 00000000 00:00 0 \n");
  ASSERT_EQ(mappings.size(), 2U);
  EXPECT_EQ(mappings[0].path, "/a b/libc.so.6");
  EXPECT_EQ(mappings[0].file_offset, 0x2000U);
  EXPECT_EQ(mappings[1].path, "");
  EXPECT_EQ(RegionAt(mappings, 0x2fff), &mappings[0]);
  EXPECT_EQ(RegionAt(mappings, 0x3000), nullptr);
}

}  // namespace
}  // namespace wg::os
