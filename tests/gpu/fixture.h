#pragma once

#include <gmock/gmock.h>

#include <filesystem>

#include "nvidia/driver.h"
#include "support/traced.h"

namespace wg::test {

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(BuildPath("bench/storm"))) GTEST_SKIP() << "built without CUDA";
    const auto driver = nvidia::Driver::Load();
    if (!driver || driver->Initialize()) GTEST_SKIP() << "no NVIDIA GPU";
  }

  static Command Feature(const char* name) {
    return {BuildPath("tests/programs/cuda_features"), name};
  }
  static Command Life(const char* name) { return {BuildPath("tests/programs/cuda_lives"), name}; }
  static Command Storm(const char* mode, const char* count) {
    return {BuildPath("bench/storm"), mode, count};
  }
};

// These take up to a minute, or all of the GPU's memory.
class GpuAlone : public Gpu {};

}  // namespace wg::test
