// From AMD's and Intel's files to the views and to advice in their own words.
#include <fmt/core.h>

#include <functional>

#include "analysis/cells.h"
#include "analysis/explain/explain.h"
#include "analysis/summary/summary.h"
#include "analysis/views/views.h"
#include "import/samples.h"

namespace wg::analysis {
namespace {

using test::Fixture;
using test::ImportBytes;
using testing::AllOf;

// A program's calls and their work, in one stream, as rocprofv3's CSV and as unitrace's JSON.
class VendorProgram {
 public:
  // Returns when the call's work ends.
  int64_t Call(std::string_view name, int64_t call_ns, std::string_view work = "",
               int64_t work_ns = 0) {
    ++id_;
    calls_ +=
        fmt::format("HIP_RUNTIME_API,{},9,9,{},{},{}\n", name, id_, now_ns_, now_ns_ + call_ns);
    json_ += fmt::format(
        R"({{"ph":"X","pid":9,"tid":9,"cat":"cpu_op","id":0,"name":"{}","ts":{}e-3,"dur":{}e-3}},)",
        name, now_ns_, call_ns);
    if (!work.empty()) {
      const int64_t start_ns = std::max(done_ns_, now_ns_ + std::min<int64_t>(call_ns, 8000));
      done_ns_ = start_ns + work_ns;
      kernels_ += fmt::format("KERNEL_DISPATCH,1,{},{},{},{},64,1,1,640000,1,1\n", work, id_,
                              start_ns, done_ns_);
      json_ += fmt::format(
          R"({{"ph":"s","pid":9,"tid":9,"id":{0},"ts":{1}e-3}}, {{"ph":"t","pid":4294967295,"tid":4294967295,"id":{0},"ts":{2}e-3}},
          {{"ph":"X","pid":4294967295,"tid":4294967295,"cat":"gpu_op","name":"{3}","ts":{2}e-3,"dur":{4}e-3}},)",
          id_, now_ns_, start_ns, work, work_ns);
    }
    now_ns_ += call_ns + 1000;
    return done_ns_;
  }
  void Wait(std::string_view name) { Call(name, std::max<int64_t>(done_ns_ - now_ns_, 0) + 2000); }
  void Host(int64_t ns) { now_ns_ += ns; }

  Trace FromRocprofv3() const { return ImportBytes(calls_ + kernels_); }
  Trace FromUnitrace() const { return ImportBytes(json_); }

 private:
  int64_t id_ = 0, now_ns_ = 9'000'000'000'000, done_ns_ = 0;
  std::string calls_ =
      "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n";
  std::string kernels_ =
      "Kind,Agent_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,Workgroup_Size_X,"
      "Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n";
  std::string json_ = R"([{"ph":"M","name":"process_name","pid":9,"args":{"name":"HOST<node>"}},
      {"ph":"M","name":"process_name","pid":4294967295,"args":{"name":"DEVICE<node>0:3a:0:0 #0"}},)";
};

VendorProgram VendorLoop(const std::function<void(VendorProgram&)>& step) {
  VendorProgram program;
  for (int i = 0; i < 50; ++i) step(program);
  return program;
}

void ExpectAdviceWith(const Trace& trace, const char* kind, const char* words) {
  const Report report = Explain(trace);
  EXPECT_EQ(First(report, "advice", "kind"), kind) << Shown(report);
  EXPECT_THAT(Cells(report, "advice", {"evidence", "fix"}), HasSubstr(words));
  EXPECT_THAT(Shown(report),
              AllOf(Not(HasSubstr("CUDA")), Not(testing::ContainsRegex("cuda[A-Z]"))));
}

VendorProgram TinyLaunches(std::string_view launch) {
  return VendorLoop([&](VendorProgram& program) {
    for (int i = 0; i < 20; ++i) program.Call(launch, 8000, fmt::format("k{}", i), 1000);
  });
}

TEST(OtherVendors, TinyLaunchesGetTheirOwnGraphs) {
  ExpectAdviceWith(TinyLaunches("hipLaunchKernel").FromRocprofv3(), "tiny_launches", "a HIP graph");
  ExpectAdviceWith(TinyLaunches("zeCommandListAppendLaunchKernel").FromUnitrace(), "tiny_launches",
                   "a SYCL graph");
}

TEST(OtherVendors, AllocationsInALoopGetHipsPool) {
  const VendorProgram program = VendorLoop([](VendorProgram& step) {
    step.Call("hipMalloc", 150'000);
    step.Call("hipLaunchKernel", 8000, "work", 100'000);
    step.Host(100'000);
    step.Call("hipFree", 150'000);
  });
  ExpectAdviceWith(program.FromRocprofv3(), "allocation_in_loop", "hipMallocAsync");
}

TEST(OtherVendors, LevelZerosWaitsAreSyncs) {
  for (const char* wait : {"zeCommandListHostSynchronize", "zeEventHostSynchronize"}) {
    const VendorProgram program = VendorLoop([&](VendorProgram& step) {
      step.Host(80'000);
      step.Call("zeCommandListAppendLaunchKernel", 8000, "work", 100'000);
      step.Wait(wait);
    });
    ExpectAdviceWith(program.FromUnitrace(), "needless_sync", wait);
  }
}

TEST(OtherVendors, PageableCopiesGetLevelZerosHostMemory) {
  const VendorProgram program = VendorLoop([](VendorProgram& step) {
    step.Call("zeCommandListAppendMemoryCopy", 2'010'000,
              "zeCommandListAppendMemoryCopy(M2D)[8000000]", 2'000'000);
    step.Call("zeCommandListAppendLaunchKernel", 8000, "work", 5000);
  });
  ExpectAdviceWith(program.FromUnitrace(), "pageable_copy", "zeMemAllocHost");
}

TEST(OtherVendors, EveryViewOpensAndRangesHoldTheirKernels) {
  for (const auto& [file, range] :
       {std::pair("rocprofv3.json", "solve, \"fast\",1\n"), std::pair("rocprof.json", "solve,1\n"),
        std::pair("rpd.json", "solve,2\n"), std::pair("unitrace.json", "solve,1\n"),
        std::pair("tensorflow.json", "MatMul,1\n"), std::pair("proton.chrome_trace", "layer,6\n"),
        std::pair("jax_profile/node.xplane.pb", "train,40\n")}) {
    const Trace trace = ImportBytes(Fixture(file));
    for (const View& view : Views()) EXPECT_NO_THROW(view.Of(trace)) << view.name;
    EXPECT_THAT(Cells(RangesView(trace), {"name", "kernels"}), HasSubstr(range)) << file;
    EXPECT_NE(First(Explain(trace), "verdict", "bound"), "none") << file;
  }
}

TEST(OtherVendors, JaxsAnnotatedStepsAreTheSteps) {
  EXPECT_THAT(Shown(Explain(ImportBytes(Fixture("jax_profile/node.xplane.pb")))),
              HasSubstr("4 steps of about 1.98 ms after warm-up"));
}

TEST(OtherVendors, WorkThatCannotBeReadIsNeverCalledNone) {
  const Trace trace = ImportBytes(test::SmallXplane("/device:TPU:0"));
  for (const Report& report : {Summary(trace), Explain(trace)}) {
    EXPECT_THAT(Shown(report),
                AllOf(HasSubstr("device work could not be read"), Not(HasSubstr("no GPU work"))));
  }
}

}  // namespace
}  // namespace wg::analysis
