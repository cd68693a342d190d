#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unwind.h>

#include <cstdlib>
#include <random>

#include "probe/stacks/memory.h"
#include "probe/stacks/python_text.h"
#include "probe/stacks/unwinder.h"

namespace wg::probe::stacks {
namespace {

using namespace std::string_view_literals;
using Addresses = std::vector<uint64_t>;

Addresses ours;
Addresses of_libgcc;

// Both without their own frame.
[[gnu::noinline]] int UnwindBothWays(const void*, const void*) {
  Memory memory(Memory::kChecked);
  Unwinder().Walk(
      CurrentRegisters(), 0, [&](uint64_t address) { return memory.Read(address); }, ours);
  of_libgcc.clear();
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void*) {
        if (const uint64_t address = _Unwind_GetIP(context)) of_libgcc.push_back(address - 1);
        return _URC_NO_REASON;
      },
      nullptr);
  ours.erase(ours.begin());
  of_libgcc.erase(of_libgcc.begin());
  return 0;
}

// Its frame is realigned and of varying size, and libc's optimised code lies below it.
[[gnu::noinline]] void ThroughAwkwardFrames(size_t count) {
  alignas(128) std::array<char, 128> aligned{};
  void* items = alloca(count);
  std::memcpy(items, aligned.data(), count);
  std::qsort(items, count, 1, UnwindBothWays);
}

TEST(Unwinder, AgreesWithLibgcc) {
  if (!kCanUnwind || !Memory::CanCheck()) GTEST_SKIP() << "needs x86-64 and process_vm_readv";
  ThroughAwkwardFrames(2);
  EXPECT_GT(ours.size(), 8U);
  EXPECT_EQ(ours, of_libgcc);
}

TEST(Unwinder, EndsWhateverTheStackHolds) {
  std::mt19937_64 random(1);
  const auto code = reinterpret_cast<uint64_t>(&std::fflush);
  Unwinder unwinder;
  Addresses addresses;
  for (int round = 0; round < 2000; ++round) {
    const auto word = [&](uint64_t) {
      return random() % 4 == 0 ? random() : code + random() % 500'000;
    };
    unwinder.Walk({word(0), random() % 4096, random()}, 0, word, addresses);
    ASSERT_LE(addresses.size(), 257U);
  }
}

TEST(Memory, CheckedReadsGiveZerosWhereNothingIsMapped) {
  if (!Memory::CanCheck()) GTEST_SKIP() << "needs process_vm_readv";
  constexpr size_t kBytes = 1 << 16;
  auto* words = static_cast<uint64_t*>(
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  WatchedWords watch;
  for (const size_t index : {5000, 3, 4, 100})
    watch.Add(reinterpret_cast<uint64_t>(&words[index]), words[index] = index);
  words[50] = 1;
  EXPECT_TRUE(watch.Unchanged());
  words[5000] = 1;
  EXPECT_FALSE(watch.Unchanged());
  const auto address = reinterpret_cast<uint64_t>(&words[100]);
  EXPECT_EQ(Memory(Memory::kChecked).Read(address), 100U);
  mprotect(words, kBytes, PROT_NONE);
  EXPECT_EQ(Memory(Memory::kChecked).Read(address), 0U);
  EXPECT_FALSE(watch.Unchanged());
  munmap(words, kBytes);
}

TEST(PythonText, IsUtf8WithEscapedBytesRestored) {
  EXPECT_EQ(PythonText("a\xf6"sv, 1), "aö");
  EXPECT_EQ(PythonText("\x4b\x6d\xff\xdc"sv, 2), "测\xff");
  EXPECT_EQ(PythonText("\x00\xf6\x01\x00"sv, 4), "😀");
}

TEST(PythonLine, TakesAnyTable) {
  EXPECT_EQ(PythonLine(10, "\x04\x01\x02\x80\x02\xfe"sv, 10, 2), 11);
  EXPECT_EQ(PythonLine(10, "\x04\x01\x02\x80\x02\xfe"sv, 10, 4), 0);
  EXPECT_EQ(PythonLine(10, "\x04\x01\x02\x80\x02\xfe"sv, 10, 6), 9);
  EXPECT_EQ(PythonLine(12, "\xd9\x00\x01\xe8\x48\x03"sv, 10, 4), 111);
  std::mt19937 random(2);
  for (int round = 0; round < 20'000; ++round) {
    std::string bytes(random() % 40, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const int minor = 10 + round % 2;
    // No table of this size reaches so far.
    ASSERT_EQ(PythonLine(minor, bytes, 1, 1 << 20), 0);
    ASSERT_LE(PythonText(bytes, 1 << round % 3).size(), 2 * bytes.size());
  }
}

}  // namespace
}  // namespace wg::probe::stacks
