#include "probe/stacks/unwinder.h"

#include <gmock/gmock.h>
#include <sys/time.h>
#include <unwind.h>

#include <csignal>
#include <random>

#include "frames.h"
#include "probe/stacks/memory.h"

namespace wg::probe::stacks {
namespace {

using Addresses = std::vector<uint64_t>;

// Both without the frame that took them.
struct BothStacks {
  Addresses ours;
  Addresses of_libgcc;
};
std::vector<BothStacks> taken;

[[gnu::noinline]] void UnwindBothWays() {
  auto& [ours, of_libgcc] = taken.emplace_back();
  Memory memory(Memory::kChecked);
  Unwinder().Walk(
      CurrentRegisters(), 0, [&](uint64_t address) { return memory.Read(address); }, ours);
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* addresses) {
        int was_interrupted = 0;
        if (const uint64_t address = _Unwind_GetIPInfo(context, &was_interrupted)) {
          const uint64_t inside = was_interrupted != 0 ? address : address - 1;
          static_cast<Addresses*>(addresses)->push_back(ModuleAt(inside) ? inside : kGeneratedCode);
        }
        return _URC_NO_REASON;
      },
      &of_libgcc);
  ours.erase(ours.begin());
  of_libgcc.erase(of_libgcc.begin());
}

class Unwinding : public testing::Test {
 protected:
  void SetUp() override { taken.clear(); }

  // The first stack was taken by the test itself, so every other must end in the test's callers.
  static bool ReachesTheStart(const Addresses& stack) {
    const Addresses& first = taken.at(0).of_libgcc;
    return stack.size() > first.size() &&
           std::equal(first.rbegin(), first.rend() - 1, stack.rbegin());
  }
};

TEST_F(Unwinding, AgreesWithLibgcc) {
  test::ThroughAwkwardFrames(UnwindBothWays, 2);
  EXPECT_GT(taken.at(0).ours.size(), 8U);
  EXPECT_EQ(taken[0].ours, taken[0].of_libgcc);
}

TEST_F(Unwinding, GetsPastCodeWithNoTables) {
  UnwindBothWays();
  test::ThroughUndescribedFrame(UnwindBothWays);
  ASSERT_EQ(taken.at(1).of_libgcc.size(), 1U) << "libgcc found tables after all";
  EXPECT_EQ(taken[1].ours.size(), taken[0].ours.size() + 1);
  EXPECT_TRUE(ReachesTheStart(taken[1].ours));
}

// As for a blocked thread, of which the kernel tells only pc and sp.
TEST_F(Unwinding, FindsAFramePointerThatIsNotKnown) {
  test::ThroughFrameWithPointer([] {
    UnwindBothWays();
    const Registers in_caller{.pc = reinterpret_cast<uint64_t>(__builtin_return_address(0)) - 1,
                              .sp = reinterpret_cast<uint64_t>(__builtin_dwarf_cfa())};
    Memory memory(Memory::kChecked);
    Unwinder().Walk(
        in_caller, 0, [&](uint64_t address) { return memory.Read(address); }, taken.back().ours);
  });
  const auto& [ours, of_libgcc] = taken.at(0);
  EXPECT_EQ(ours, Addresses(std::ranges::find(of_libgcc, ours.at(0)), of_libgcc.end()));
}

// As a CPU sample may, a signal lands in leaves, prologues, epilogues and the linker's stubs.
TEST_F(Unwinding, AgreesWithLibgccWhereverASignalLands) {
  static std::atomic<int> rounds_left;
  static constexpr itimerval kSoon{.it_value = {.tv_usec = 200}};
  UnwindBothWays();
  test::StayBusy(rounds_left = 0);  // The loader binds its calls.
  rounds_left = 500;
  const auto before = std::signal(SIGALRM, [](int) {
    UnwindBothWays();
    if (--rounds_left > 0) setitimer(ITIMER_REAL, &kSoon, nullptr);
  });
  setitimer(ITIMER_REAL, &kSoon, nullptr);
  test::StayBusy(rounds_left);
  std::signal(SIGALRM, before);

  size_t cut_short = 0;
  for (auto [ours, of_libgcc] : std::span(taken).subspan(1)) {
    // Past code with no tables we can only guess, unless a link register holds the caller.
    const bool guesses = !os::cpu::kFrames.has_link_register && !ReachesTheStart(of_libgcc);
    // While x86-64 code realigns its stack, only a scratch register leads to the caller. A sample
    // has no such register, so the stack must end there.
    if (!ReachesTheStart(ours) && !guesses) {
      ASSERT_EQ(FindUnwindRule(ours.back()).base, UnwindRule::kNoCaller)
          << testing::PrintToString(std::pair(ours, of_libgcc));
      ++cut_short;
      of_libgcc.resize(ours.size());
    }
    ours.resize(of_libgcc.size());  // libgcc stops in a stub that has no tables.
    ASSERT_EQ(ours, of_libgcc);
  }
  EXPECT_LT(cut_short, taken.size() / 2);
}

TEST_F(Unwinding, EndsWhateverTheStackHolds) {
  std::mt19937_64 random(1);
  const auto code = reinterpret_cast<uint64_t>(&std::fflush);
  Unwinder unwinder;
  Addresses addresses;
  for (int round = 0; round < 2000; ++round) {
    const auto word = [&](uint64_t) {
      return random() % 4 == 0 ? random() : code + random() % 500'000;
    };
    unwinder.Walk({word(0), random() % 4096, random(), word(0)}, 0, word, addresses);
    ASSERT_LE(addresses.size(), 257U);
  }
}

}  // namespace
}  // namespace wg::probe::stacks
