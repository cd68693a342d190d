// Traces from a real GPU. The lines and the printed figures are those of the programs at that time.
#include "memory/gpu_cases.h"

namespace wg::test {
namespace {

Recorded Capture(const std::string& name) {
  return Recorded(SourcePath("tests/memory/captures/" + name + ".wg"));
}

TEST(MemoryCaptures, TheLedgerEqualsPyTorchsFiguresAndTheModelsArithmetic) {
  memory::ExpectTraining(Capture("train"));
  memory::ExpectTraining(Capture("expandable"));
}

TEST(MemoryCaptures, GraphsHavePoolsOfTheirOwn) {
  memory::ExpectGraphPool(Capture("graph"));
  memory::ExpectGraphPool(Capture("compile"));
}

TEST(MemoryCaptures, ThePredictedPeakIsThatOfTheChangedProgram) {
  memory::ExpectCheckpointingToNeed(Capture("train"), 2'308'257'792);
}

TEST(MemoryCaptures, FragmentationIsToldFromAFullGpuAndFromALimit) {
  for (const char* cause : {"fragmentation", "full", "limit"})
    memory::ExpectFailure(Capture(cause), cause);
}

TEST(MemoryCaptures, TheAllocatorsRetriesAreCounted) {
  memory::ExpectRetries(Capture("retries"), 11);
}

TEST(MemoryCaptures, ALeakIsNamedAndItsEndPredicted) {
  memory::ExpectLeakFirst(Capture("leak"), "leak.py:33", 80'740'352'000);
  memory::ExpectLeakFirst(Capture("leak_last"), "leak.py:33", 80'740'352'000);
  memory::ExpectLeakFirst(Capture("leak_killed"), "leak.py:33", 15'728'640'000);
  memory::ExpectLeaksEnd(Capture("leak"), Capture("leak_start"), 154);
}

TEST(MemoryCaptures, CudasOwnPoolsAreFollowed) {
  memory::ExpectPoolsCached(Capture("pools"));
  memory::ExpectLeakFromPool(Capture("pool_leak"), "leak.cu:18");
}

}  // namespace
}  // namespace wg::test
