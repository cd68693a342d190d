#pragma once

#include <gmock/gmock.h>

#include <filesystem>

#include "support/counted.h"

namespace wg::test {

// Needs a CUPTI that has the counter functions, and no GPU.
class WithCupti : public testing::Test {
 protected:
  void SetUp() override {
    static const Outcome kListed = Warpglass({"metrics", "--chip", "GH100", "sm__ctas_launched"});
    if (kListed.status == 1) GTEST_SKIP() << kListed.err;
  }
};

// See mock/machine.h.
class MockGpus : public WithCupti {
 protected:
  static RunOptions Machine(const Command& more = {}) {
    return {.environment =
                Command{"LD_LIBRARY_PATH=" + BuildPath("tests/mock"),
                        "WARPGLASS_CUPTI=" + BuildPath("tests/mock/libcupti_mock.so.13")} +
                more};
  }
  static Command Program(const Command& steps) {
    return Command{BuildPath("tests/mock/mock_program")} + steps;
  }
};

}  // namespace wg::test
