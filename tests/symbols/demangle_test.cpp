#include "symbols/demangle.h"

#include <gmock/gmock.h>

namespace wg::symbols {
namespace {

TEST(Demangle, GivesTheFullSignature) {
  EXPECT_EQ(Demangle("_Z10vector_addPKfS0_Pfi"),
            "vector_add(float const*, float const*, float*, int)");
}

TEST(Demangle, TakesTheTypesThatClangPutsBeforeTemplateArguments) {
  EXPECT_EQ(Demangle("_Z3actIfTnPFT_S0_EXadL_Z4siluIfES0_S0_EEEvPS0_"),
            "void act<float, &(float silu<float>(float))>(float*)");
  EXPECT_EQ(Demangle("_Z6GemmTnITnDaLi3EdEvPT0_"), "void GemmTn<3, double>(double*)");
  EXPECT_EQ(Demangle("_ZN12_GLOBAL__N_14fillIfTnNSt9enable_ifILb1EiE4typeELi0EEEvPT_"),
            "void (anonymous namespace)::fill<float, 0>(float*)");
  EXPECT_EQ(Demangle("_Z1fITniEvv"), "_Z1fITniEvv");
}

TEST(Demangle, LeavesOtherTextAlone) {
  for (const char* text : {"", "f", "i", "triton_add_0d1d", "_Z", "_Z99short", "=1+1"}) {
    EXPECT_EQ(Demangle(text), text);
  }
}

TEST(Demangle, TakesASymbolOfFiveThousandCharacters) {
  std::string symbol = "_Z1kI";
  for (int i = 0; i < 500; ++i) symbol += "9Type" + std::to_string(10000 + i);
  const std::string name = Demangle(symbol + "Evv");
  EXPECT_THAT(name, testing::StartsWith("void k<Type10000, Type10001, "));
  EXPECT_THAT(name, testing::EndsWith("Type10499>()"));
}

TEST(Demangle, GivesUpOnASymbolThatExpandsExponentially) {
  std::string symbol = "_Z1k1A1BIS_S_E";
  for (const char earlier : std::string("123456789ABCDEFGHIJKLMNOPQRSTUVWXY")) {
    symbol += std::string("S0_IS") + earlier + "_S" + earlier + "_E";
  }
  EXPECT_THAT(Demangle(symbol.substr(0, 25)), testing::StartsWith("k(A, B<A, A>, B<B<A, A>"));
  EXPECT_EQ(Demangle(symbol), symbol);
}

TEST(Demangle, SurvivesDeepNesting) {
  const std::string symbol = "_Z1k" + std::string(16'000, 'P') + "i";
  EXPECT_EQ(Demangle(symbol), symbol);
}

TEST(PlainApiName, DropsVersionAndStreamSuffixes) {
  EXPECT_EQ(PlainApiName("cudaLaunchKernel_ptsz_v7000"), "cudaLaunchKernel");
  EXPECT_EQ(PlainApiName("cuMemcpyHtoD_v2_ptds"), "cuMemcpyHtoD");
  EXPECT_EQ(PlainApiName("__cudaGetKernel_v13000"), "__cudaGetKernel");
  EXPECT_EQ(PlainApiName("my_value"), "my_value");
}

}  // namespace
}  // namespace wg::symbols
