#include <gmock/gmock.h>
#include <sys/mman.h>

#include <random>

#include "probe/stacks/memory.h"
#include "probe/stacks/python_text.h"

namespace wg::probe::stacks {
namespace {

using namespace std::string_view_literals;

void ExpectZerosWhereNothingIsMapped() {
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
  words[5000] = 5000;
  const auto address = reinterpret_cast<uint64_t>(&words[100]);
  EXPECT_EQ(Memory(Memory::kChecked).Read(address), 100U);
  mprotect(words, kBytes, PROT_NONE);
  EXPECT_EQ(Memory(Memory::kChecked).Read(address), 0U);
  EXPECT_FALSE(watch.Unchanged());
  munmap(words, kBytes);
}

TEST(Memory, CheckedReadsGiveZerosWhereNothingIsMapped) { ExpectZerosWhereNothingIsMapped(); }

TEST(Memory, CheckedReadsNeedNoCallThatASandboxForbids) {
  Memory::ReadThroughPipes();
  ExpectZerosWhereNothingIsMapped();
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
