#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "import/samples.h"

namespace wg::test {
namespace {

using testing::HasSubstr;

TEST(PyTorchImport, WorkIsJoinedToItsOutermostCall) {
  const store::Trace trace = ImportBytes(Fixture("pytorch.json"));
  EXPECT_EQ(Rows(trace, "kernels",
                 "name,call,call_start_ns,start_ns,end_ns,device,stream,process,thread,graph"),
            "first|cudaGraphLaunch|1090000|1140000|1150000|1|20|0|501|2\n"
            "gemm<float>(float*)|cudaLaunchKernel|1020000|1035123|1135123|1|7|0|500|\n"
            "overlapping|cudaGraphLaunch|1090000|1148000|1160000|1|20|0|501|2\n");
  EXPECT_THAT(Rows(trace, "api_calls", "name,api,depth"),
              testing::AllOf(HasSubstr("cuLaunchKernel|driver|1\n"),
                             HasSubstr("cudaLaunchKernel|runtime|0\n")));
  EXPECT_EQ(Rows(trace, "memsets", "call,process,thread,bytes,memory"), "|0||64|device\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code,count"), "left_out|1\nno_call|1\n");
}

TEST(PyTorchImport, KeepsTheShapeOfLaunchesAndCopies) {
  const store::Trace trace = ImportBytes(Fixture("pytorch.json"));
  EXPECT_THAT(Rows(trace, "kernels",
                   "grid_x,grid_y,block_x,registers,shared_bytes,occupancy,occupancy_limit"),
              HasSubstr(kHasOccupancy ? "4|2|256|64|512|0.5|registers\n" : "4|2|256|64|512||\n"));
  EXPECT_EQ(Rows(trace, "copies", "bytes,direction,source_memory,destination_memory,end_ns"),
            "4096|HtoD|pageable|device|1010001\n");
}

TEST(PyTorchImport, SyncsComeFromRecordsOrElseFromCalls) {
  EXPECT_EQ(Rows(ImportBytes(Fixture("pytorch.json")), "syncs",
                 "kind,start_ns,end_ns,device,stream,event,thread,correlation,record_correlation"),
            "device|1100000|1165000|1|||500|15|\n"
            "record|1080000|1082000|1|7|5|500|12|\n"
            "wait|1085000|1088000|1|20|5|501|13|12\n");
}

TEST(PyTorchImport, DescribesTheHostSide) {
  const store::Trace trace = ImportBytes(Fixture("pytorch.json"));
  EXPECT_EQ(Rows(trace, "ranges", "name,kind,detail"),
            "aten::mm|operator|float[8,16], float[16,4], Scalar\n"
            "train.py(12): step|python|\n"
            "étape 🚀|range|\n");
  EXPECT_EQ(Rows(trace, "runs", "start_ns,end_ns,host,source"),
            "900000|1600000|node7|PyTorch profiler\n");
  EXPECT_EQ(Rows(trace, "processes", "process,pid,name,rank"), "0|500|python|3\n");
  EXPECT_EQ(Rows(trace, "threads"), "0|501|pt_autograd_0\n");
  EXPECT_EQ(Rows(trace, "devices", "device,name,api,sm_count"), "1|Test GPU|cuda|132\n");
  EXPECT_EQ(Rows(trace, "clocks", "time_ns,value"), "900000|1750000000000900000\n");
  EXPECT_EQ(Rows(trace, "samples", "name,value,device"),
            "PyTorch memory allocated|512|1\nPyTorch memory reserved|2048|1\n");
  EXPECT_EQ(Rows(trace, "marks", "name,process"), "");
  EXPECT_EQ(Rows(trace, "overheads", "name,process"), "Activity Buffer Request|0\n");
}

TEST(PyTorchImport, ReadsSizesHoweverTheyAreSpelled) {
  const store::Trace trace = ImportBytes(R"([{"ph": "X", "cat": "cpu_op", "name": "aten::t",
      "pid": 1, "tid": 1, "ts": 1, "dur": 1, "args": {"Input type": ["float"],
      "Input Dims": [[8.0, "16"]], "Input Strides": [[1, 8e0]]}}])");
  EXPECT_EQ(Rows(trace, "ranges", "inputs"), "float[8,16]{1,8}\n");
}

TEST(PyTorchImport, OldSpellingsAndDatesKeepEveryNanosecond) {
  const store::Trace trace = ImportBytes(R"([
    {"ph": "X", "cat": "Kernel", "name": "k", "pid": 0, "tid": "stream 7", "ts": 1712195495505582.988, "dur": 0.001},
    {"ph": "X", "cat": "Operator", "name": "ProfilerStep#2", "pid": 9, "tid": "-12", "ts": 1712195495505580, "dur": 0}])");
  EXPECT_EQ(Rows(trace, "kernels", "start_ns,end_ns,device,stream"),
            "1712195495505582988|1712195495505582989|0|7\n");
  EXPECT_EQ(Rows(trace, "ranges", "kind,thread"), "range|-12\n");
  EXPECT_EQ(Rows(trace, "clocks", "time_ns,value"), "1712195495505580000|1712195495505580000\n");
}

TEST(PyTorchImport, RocmDescribesWorkAtItsCall) {
  const store::Trace trace = ImportBytes(R"([
    {"ph": "X", "cat": "cuda_runtime", "name": "hipLaunchKernel", "pid": 9, "tid": 9, "ts": 1, "dur": 1,
     "args": {"correlation": 1, "stream": "0x0", "grid": [3, 1, 1], "block": [128, 1, 1], "shared memory": 16}},
    {"ph": "X", "cat": "cuda_runtime", "name": "hipMemcpyAsync", "pid": 9, "tid": 9, "ts": 2, "dur": 1,
     "args": {"correlation": 2, "size": "256"}},
    {"ph": "X", "cat": "kernel", "name": "k", "pid": 2, "tid": 0, "ts": 3, "dur": 1, "args": {"correlation": 1}},
    {"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy HtoD [Host -> Device]", "pid": 2, "tid": 0,
     "ts": 4, "dur": 1, "args": {"correlation": 2}}])");
  EXPECT_EQ(Rows(trace, "kernels", "grid_x,block_x,dynamic_shared_bytes,occupancy"), "3|128|16|\n");
  EXPECT_EQ(Rows(trace, "copies", "bytes,source_memory"), "256|\n");
  EXPECT_EQ(Rows(trace, "devices", "device,api"), "2|hip\n");
}

TEST(PyTorchImport, ImpossibleTimesAreCountedAndKeptOffTheAxis) {
  const store::Trace trace = ImportBytes(R"([
    {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 9, "ts": 5000000, "dur": 1, "args": {"correlation": 1}},
    {"ph": "X", "cat": "kernel", "name": "zero", "ts": 0, "dur": 0, "args": {"correlation": 1}},
    {"ph": "X", "cat": "kernel", "name": "huge", "ts": 9223372036854775.808, "dur": 1, "args": {"correlation": 1}},
    {"ph": "X", "cat": "kernel", "name": "backwards", "ts": 5000002, "dur": -1, "args": {"correlation": 1}},
    {"ph": "X", "cat": "cpu_op", "name": "unfinished", "pid": 9, "ts": 5000000, "dur": -1},
    {"ph": "X", "cat": "cpu_op", "name": "timeless", "pid": 9, "dur": 1}])");
  EXPECT_EQ(Rows(trace, "kernels", "name,start_ns,end_ns,untimed"),
            "backwards|||invalid\nhuge|||invalid\nzero|||invalid\n");
  EXPECT_EQ(Rows(trace, "ranges", "name,end_ns"), "unfinished|\n");
  EXPECT_EQ(Rows(trace, "runs", "start_ns,end_ns"), "5000000000|5000001000\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code,count"),
            "invalid_time|1\ninvalid_time|1\ninvalid_time|3\n");
}

TEST(PyTorchImport, OtherGpuCategoriesAreNeitherWorkNorCalls) {
  const store::Trace trace = ImportBytes(R"([
    {"ph": "X", "cat": "cuda_runtime", "name": "cudaEventRecord", "pid": 9, "ts": 1, "dur": 1, "args": {"correlation": 1}},
    {"ph": "i", "cat": "cuda_event", "ts": 3, "args": {"correlation": 1, "device": 0, "stream": 7, "event_id": 4}},
    {"ph": "X", "cat": "novel", "name": "n", "ts": 3, "dur": 1, "args": {"correlation": 1, "device": 0, "stream": 7}},
    {"ph": "X", "cat": "cpu_op", "name": "op", "pid": 9, "ts": 3, "dur": null}])");
  EXPECT_EQ(Rows(trace, "syncs", "kind,start_ns,stream,event"), "record|1000|7|4\n");
  EXPECT_EQ(Rows(trace, "api_calls", "name"), "cudaEventRecord\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code"), "invalid_time\nleft_out\nunread_work\n");
}

TEST(PyTorchImport, PythonCallsWithNoProcessIdMakeNoProcess) {
  const store::Trace trace = ImportBytes(R"([
    {"ph": "X", "cat": "python_function", "name": "threading.py(1): run", "pid": 0, "tid": 0, "ts": 1, "dur": 9},
    {"ph": "X", "cat": "cpu_op", "name": "op", "pid": 9, "tid": 9, "ts": 3, "dur": 1}])");
  EXPECT_EQ(Rows(trace, "processes", "pid"), "9\n");
  EXPECT_EQ(Rows(trace, "ranges", "process,thread"), "0|0\n0|9\n");
}

TEST(PyTorchImport, RanksMergedIntoOneFileAreFlagged) {
  const store::Trace trace = ImportBytes(R"([
    {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 8, "ts": 1, "dur": 1, "args": {"correlation": 1}},
    {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 9, "ts": 10, "dur": 1, "args": {"correlation": 1}},
    {"ph": "X", "cat": "kernel", "name": "a", "ts": 3, "dur": 1, "args": {"correlation": 1}},
    {"ph": "X", "cat": "kernel", "name": "b", "ts": 13, "dur": 1, "args": {"correlation": 1}}])");
  EXPECT_EQ(Rows(trace, "kernels", "name,process"), "a|0\nb|1\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code,count"), "ambiguous_call|2\n");
}

TEST(JaxImport, TracksTellWorkFromHostEvents) {
  const store::Trace trace = ImportBytes(Fixture("jax.json"));
  EXPECT_EQ(Rows(trace, "kernels",
                 "name,device,stream,call,grid_x,block_y,registers,static_shared_bytes"),
            "fusion(float*)|1|13|cuLaunchKernel|6|4|16|8\n");
  EXPECT_EQ(Rows(trace, "copies",
                 "stream,call_start_ns,bytes,direction,source_memory,destination_memory"),
            "14|16000|128|DtoH|device|pinned\n");
  EXPECT_EQ(Rows(trace, "ranges", "name,detail"), "ProfilerStep#3|\ntrain_step|_r=1, step_num=3\n");
  EXPECT_EQ(Rows(trace, "processes", "pid,name"), "|/host:CPU\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code,count"), "left_out|1\n");
}

TEST(ChromeImport, ReadsPairsCountersAndInstants) {
  const store::Trace trace = ImportBytes(Fixture("generic.json"));
  EXPECT_EQ(Rows(trace, "ranges", "name,start_ns,end_ns,process,end_thread,domain,detail"),
            "inner|2500|3000|1|||\n"
            "never ends|10000||0|||\n"
            "outer|1000|9000|1||app|a=x\ty, b=[1,2]\n"
            "request|2000|8000|0|2|net|\n");
  EXPECT_EQ(Rows(trace, "processes", "process,pid,name"), "0|7|\n1||server\n");
  EXPECT_EQ(Rows(trace, "threads", "name"), "worker\n");
  EXPECT_EQ(Rows(trace, "samples", "name,time_ns,value"), "queue dropped|4000|0.5\nqueue|4000|3\n");
  EXPECT_EQ(Rows(trace, "marks", "name,time_ns,thread"), "ready|6000|1\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code,count"),
            "left_out|1\nno_gpu_work|1\nunpaired_event|1\n");
}

}  // namespace
}  // namespace wg::test
