#include "symbols/cubin/cubin.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <random>
#include <sstream>

#include "support/paths.h"
#include "support/run.h"
#include "symbols/cubin/dependencies.h"
#include "symbols/cubin/line_table.h"
#include "symbols/cubin/nvdisasm.h"

namespace wg::symbols {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Cubins : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "no nvcc built " << path;
    if (!std::filesystem::exists(nvdisasm)) nvdisasm = FindNvdisasm().value_or("");
    if (nvdisasm.empty()) GTEST_SKIP() << "no nvdisasm";
  }

  Listing ListingOf(const Cubin& cubin, const char* kernel) const {
    const Cubin::Symbol* symbol = cubin.FindFunction(kernel);
    const std::array<size_t, 1> number{static_cast<size_t>(symbol - cubin.symbols().data())};
    const Disassemblies sections = ParseDisassembly(RunNvdisasm(nvdisasm, path, number));
    const Cubin::Section& section = cubin.sections()[symbol->section];
    return Decode(section.bytes, &sections.at(std::string(section.name)));
  }

  std::string path = test::BuildPath(std::string("tests/cubins/") + GetParam() + ".cubin");
  std::string nvdisasm = test::SourcePath("build/deps/nvdisasm/bin/nvdisasm");
};

std::vector<uint32_t> Where(const Listing& listing, std::string_view opcode) {
  std::vector<uint32_t> found;
  for (uint32_t i = 0; i < listing.size(); ++i) {
    if (listing[i].opcode == opcode) found.push_back(i);
  }
  return found;
}

// As `nvdisasm -gi` spells them.
std::string Spelt(const std::vector<SourcePlace>& places) {
  std::string text;
  for (size_t i = 0; i < places.size(); ++i) {
    text += fmt::format(R"(File "{}", line {})", places[i].file->path, places[i].line);
    if (i + 1 < places.size()) {
      text +=
          fmt::format(R"( inlined at "{}", line {})", places[i + 1].file->path, places[i + 1].line);
    }
    text += '\n';
  }
  return text;
}

TEST_P(Cubins, LinesEqualThoseOfNvdisasm) {
  const Cubin cubin(test::ReadFile(path));
  const LineTable lines(cubin);
  std::istringstream output(test::RunProgram({nvdisasm, "-c", "-gi", path}).out);
  uint32_t section = 0;
  std::string expected;
  bool used = false;
  size_t compared = 0, deepest = 0;
  for (std::string line; std::getline(output, line);) {
    line.erase(0, line.find_first_not_of(" \t"));
    if (line.starts_with(".section\t")) {
      const std::string name = line.substr(9, line.find(',') - 9);
      section = cubin.FindSection(name) - cubin.sections().data();
      expected.clear();
    } else if (line.starts_with("//## ")) {
      if (std::exchange(used, false)) expected.clear();
      expected += line.substr(5) + '\n';
    } else if (line.starts_with("/*")) {
      const auto places = lines.At(section, std::stoul(line.substr(2), nullptr, 16));
      // nvdisasm says nothing until the innermost line changes, even if its callers do.
      const auto said = [&](const std::string& chain) {
        return used ? chain.substr(0, std::min(chain.find(" inlined"), chain.find('\n'))) : chain;
      };
      ASSERT_EQ(said(Spelt(places)), said(expected)) << cubin.sections()[section].name << line;
      used = true;
      ++compared;
      deepest = std::max(deepest, places.size());
    }
  }
  EXPECT_GT(compared, 200);
  EXPECT_EQ(deepest, 4);
  EXPECT_EQ(cubin.architecture(), GetParam() == std::string("separate") ? "sm_90" : GetParam());
}

TEST_P(Cubins, InlinedFunctionsHaveTheirNames) {
  const Cubin cubin(test::ReadFile(path));
  const LineTable lines(cubin);
  const Cubin::Symbol* kernel = cubin.FindFunction("_Z9DistancesIdEvPKT_PS0_i");
  std::vector<std::string_view> names;
  for (uint64_t address = 0; address < kernel->size && names.size() < 4; address += 16) {
    names.clear();
    for (const SourcePlace& place : lines.At(kernel->section, address)) {
      names.push_back(place.function);
    }
  }
  EXPECT_THAT(names,
              ElementsAre("_Z6SquareIdET_S0_", "_Z4NormIdET_S0_S0_", "_Z8DistanceIdET_PKS0_i", ""));
}

TEST_P(Cubins, AWaitAtTheTopOfALoopIsForTheLoadAtItsEnd) {
  const Cubin cubin(test::ReadFile(path));
  const Listing listing = ListingOf(cubin, "Chase");
  const Dependencies dependencies(listing);
  const std::vector<uint32_t> loads = Where(listing, "LDG");
  ASSERT_EQ(loads.size(), 1);
  EXPECT_EQ(listing[loads[0]].memory, "global");
  EXPECT_EQ(dependencies.AddressLoads(loads[0]), loads);
  std::vector<std::string> waiters;
  for (uint32_t i = 0; i < listing.size(); ++i) {
    if (std::ranges::count(dependencies.AwaitedBy(i).results, loads[0]) > 0) {
      waiters.push_back(listing[i].opcode);
    }
  }
  EXPECT_THAT(waiters, ElementsAre("IMAD", "STG"));
  EXPECT_EQ(listing.back().opcode, "EXIT");
  const Instruction& back_edge = listing[Where(listing, "BRA").back()];
  ASSERT_EQ(back_edge.targets.size(), 1);
  EXPECT_TRUE(back_edge.falls_through && listing[back_edge.targets[0]].begins_block);
  EXPECT_THAT(back_edge.text, testing::EndsWith(fmt::format(" {:#x}", 16 * back_edge.targets[0])));
}

TEST_P(Cubins, DamageIsRefusedOrHarmless) {
  const std::string whole = test::ReadFile(path);
  const Cubin original(whole);
  const size_t lines_at = whole.find(original.FindSection(".debug_line")->bytes);
  const size_t lines_size = original.FindSection(".debug_line")->bytes.size();
  std::mt19937 random(1);
  int refused = 0, read = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = whole;
    for (int i = 0; i < 3; ++i) {
      const size_t at = round % 2 == 0 ? random() % bytes.size() : lines_at + random() % lines_size;
      bytes[at] = static_cast<char>(random());
    }
    if (round % 50 == 0) bytes.resize(random() % bytes.size());
    try {
      const Cubin cubin(bytes);
      const LineTable lines(cubin);
      for (const Cubin::Symbol& symbol : cubin.symbols()) {
        if (!symbol.is_function) continue;
        Decode(cubin.sections()[symbol.section].bytes, nullptr);
        for (const SourcePlace& place : lines.At(symbol.section, 0x100)) {
          EXPECT_FALSE(place.file->path.empty());
        }
      }
      ++read;
    } catch (const DamagedCubin&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
  EXPECT_GT(read, 100);
}

INSTANTIATE_TEST_SUITE_P(Architectures, Cubins,
                         testing::Values("sm_80", "sm_90", "sm_100", "separate"),
                         [](const auto& named) { return std::string(named.param); });

constexpr std::string_view kDisassembly = R"x(
	.section	.text.k,"ax",@progbits
k:
        /*0000*/                   LDG.E.64 R2, desc[UR4][R8.64] ;
        /*0010*/                   BRX R4 -0x20                (*"BRANCH_TARGETS .L_x_1,.L_x_12"*);
.L_x_1:
        /*0020*/                   BRA.U !UP0, `(.L_x_12) ;
        /*0030*/                   IADD3 R6, P0, R3, 0x4, RZ ;
.L_x_12:
        /*0040*/               @P0 LD.E R0, desc[UR4][R6.64+0x8] ;
        /*0050*/                   EXIT ;
.L_x_2:
        /*0060*/                   BRA `(.L_x_2);
        /*0070*/                   NOP;
)x";

TEST(Sass, KnowsIndirectAndConditionalBranches) {
  const Disassemblies sections = ParseDisassembly(kDisassembly);
  const Listing listing = Decode(std::string(8 * 16, '\0'), &sections.at(".text.k"), 0x100);
  ASSERT_EQ(listing.size(), 6);
  EXPECT_THAT(listing[1].targets, ElementsAre(2, 4));
  EXPECT_FALSE(listing[1].falls_through);
  EXPECT_EQ(listing[2].text, "BRA.U !UP0, 0x140");
  EXPECT_TRUE(listing[2].falls_through);
  EXPECT_EQ(listing[4].memory, "generic");
  EXPECT_THAT(Dependencies(listing).AddressLoads(4), ElementsAre(0));
}

TEST(Sass, AnyTextGivesTargetsInsideTheListing) {
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    std::string text(kDisassembly), code(random() % 160, '\0');
    for (char& byte : code) byte = static_cast<char>(random());
    for (int i = 0; i < 4; ++i) text[random() % text.size()] = text[random() % text.size()];
    for (const auto& [name, section] : ParseDisassembly(text)) {
      const Listing listing = Decode(code, &section);
      const Dependencies dependencies(listing);
      for (uint32_t i = 0; i < listing.size(); ++i) {
        for (const auto& found : {listing[i].targets, dependencies.AddressLoads(i),
                                  dependencies.AwaitedBy(i).results}) {
          ASSERT_THAT(found, testing::Each(testing::Lt(listing.size()))) << text;
        }
      }
    }
  }
}

TEST(Nvdisasm, AFailureGivesItsFirstLine) {
  const std::array<size_t, 1> symbol{1};
  EXPECT_THAT([&] { RunNvdisasm("/bin/cat", "no.cubin", symbol); },
              testing::ThrowsMessage<Error>(HasSubstr("/bin/cat said \"")));
}

}  // namespace
}  // namespace wg::symbols
