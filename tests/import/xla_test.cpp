#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>

#include "import/import.h"
#include "import/samples.h"

namespace wg::test {
namespace {

using testing::HasSubstr;

std::string Name(int pid, int tid, std::string_view name) {
  return fmt::format(
      R"({{"ph": "M", "name": "{}_name", "pid": {}, "tid": {}, "args": {{"name": "{}"}}}},)",
      tid == 0 ? "process" : "thread", pid, tid, name);
}

std::string Span(int pid, int tid, std::string_view name, int start, int length,
                 int correlation = 0) {
  return fmt::format(
      R"({{"ph":"X","pid":{},"tid":{},"name":"{}","ts":{},"dur":{}{}}},)", pid, tid, name, start,
      length,
      correlation == 0 ? "" : fmt::format(R"(,"args":{{"correlation_id":"{}"}})", correlation));
}

std::string Planes() {
  return "[" + Name(1, 0, "/device:GPU:0") + Name(1, 2, "Stream #2") + Name(701, 0, "/host:CPU");
}

TEST(XplaneImport, EventsGetTheirNamesTimesAndCalls) {
  const store::Trace trace = ImportBytes(SmallXplane());
  EXPECT_EQ(Rows(trace, "kernels", "name,start_ns,end_ns,device,stream,call,call_start_ns"),
            "fusion_1|1020|1120|2|14|cuLaunchKernel|1010\n");
  EXPECT_EQ(Rows(trace, "ranges", "name,start_ns,end_ns"), "say \"hi\" \\n|1000|1090\n");
  EXPECT_EQ(Rows(trace, "runs", "source,host"), "XLA profiler|node\n");
  EXPECT_EQ(Rows(trace, "diagnostics", "code,message"),
            "source_warning|Too many activity events\n");
}

TEST(XplaneImport, GivesWhatXlasOwnJsonHas) {
  const store::Trace plane = ImportBytes(Fixture("jax_profile/node.xplane.pb"));
  const store::Trace json = ImportBytes(Fixture("jax_profile/node.trace.json.gz"));
  EXPECT_EQ(plane.RowCount(store::TableId::kernels), 40U);
  for (const auto& [table, columns] :
       {std::pair("kernels",
                  "name,start_ns,end_ns,stream,call,call_start_ns,grid_x,block_x,registers,graph"),
        std::pair("copies", "start_ns,end_ns,bytes,direction,source_memory,call"),
        std::pair("ranges", "name,start_ns,kind")}) {
    EXPECT_EQ(Rows(plane, table, columns), Rows(json, table, columns)) << table;
  }
  EXPECT_EQ(Rows(plane, "devices", "name,api,sm_count,compute_major"),
            "NVIDIA H100 80GB HBM3|cuda|132|9\n");
  EXPECT_THAT(Rows(plane, "samples", "name,value,device"),
              HasSubstr("XLA memory allocated|9437696|0\n"));
  EXPECT_THAT(Rows(plane, "ranges", "name"), HasSubstr("ProfilerStep#4\n"));
  EXPECT_THAT(Rows(plane, "ranges", "name"), HasSubstr("Thunk:#name=,hlo_op=copy.1#\n"));
}

TEST(XplaneImport, NoCutPassesForARunWithoutGpuWork) {
  const std::string whole = SmallXplane();
  const size_t gpu_plane = whole.find("/device:");
  for (size_t size = gpu_plane; size < whole.find("Too many") - 2; ++size) {
    ASSERT_EQ(Rows(ImportBytes(whole.substr(0, size)), "diagnostics", "code"),
              "cut_short\nunread_work\n")
        << size;
  }
}

TEST(XplaneImport, ATpuIsNamedAndNotCalledIdle) {
  const store::Trace trace = ImportBytes(SmallXplane("/device:TPU:0"));
  EXPECT_THAT(Rows(trace, "diagnostics", "code,message"),
              testing::ContainsRegex("unread_work.*It has events of /device:TPU:0"));
}

TEST(XplaneImport, ACommandLineInItsEnvironmentKeepsItFromUploads) {
  const auto hides_commands = [](const std::string& bytes) {
    os::File file = os::File::CreateInMemory("input");
    file.Write(bytes);
    return import::ImportFile(std::move(file)).hid_commands;
  };
  std::string bytes = Fixture("jax_profile/node.xplane.pb");
  EXPECT_FALSE(hides_commands(bytes));
  {
    protozero::pbf_writer space(bytes), plane(space, 1);
    plane.add_string(2, "Task Environment");
    {
      protozero::pbf_writer entry(plane, 5);
      entry.add_uint64(1, 1);
      protozero::pbf_writer(entry, 2).add_string(2, "command_line_args");
    }
    protozero::pbf_writer stat(plane, 6);
    stat.add_uint64(1, 1);
    stat.add_string(5, "--token=abc");
  }
  EXPECT_TRUE(hides_commands(bytes));
}

TEST(XplaneImport, DamageIsNamed) {
  std::string bytes = SmallXplane();
  bytes[bytes.find("Stream #14") - 1] = 127;
  EXPECT_THAT(RefusalOf(bytes), HasSubstr("damaged xplane.pb"));
}

TEST(XlaImport, CallsListedApartGoToTheThreadThatEnclosesThem) {
  const store::Trace trace =
      ImportBytes(Planes() + Name(701, 1, "python") + Name(701, 5, "py_xla_execute/1") +
                  Name(701, 6, "py_xla_execute/2") + Name(701, 7, "Host Threads/7") +
                  Name(701, 8, "Host Threads/8") + Span(701, 1, "PjitFunction(step)", 10, 100) +
                  Span(701, 5, "fusion.1", 20, 10) + Span(701, 6, "fusion.1", 24, 10) +
                  Span(701, 7, "hipModuleLaunchKernel", 21, 5, 1) +
                  Span(701, 8, "hipModuleLaunchKernel", 27, 5, 2) + Span(1, 2, "a.kd", 40, 1, 1) +
                  Span(1, 2, "b.kd", 50, 1, 2));
  EXPECT_EQ(Rows(trace, "kernels", "name,thread,origin"), "a|5|1\nb|6|1\n");
  EXPECT_EQ(Rows(trace, "origins", "origin,kind,thread"), "1|worker|1\n");
}

TEST(XlaImport, LaunchesThatWereOnlyCapturedAreNotLost) {
  const std::string captured = Planes() + Span(701, 1, "gemm", 10, 1, 1) +
                               Span(701, 1, "gemm", 20, 1, 2) + Span(1, 2, "gemm", 25, 1, 2);
  EXPECT_EQ(Rows(ImportBytes(captured), "diagnostics"), "");
  const store::Trace dropped = ImportBytes(captured + Span(701, 1, "gemm", 30, 1, 3));
  EXPECT_EQ(Rows(dropped, "diagnostics", "code,count"), "no_kernel|1\n");
  EXPECT_EQ(Rows(dropped, "unobserved", "start_ns,end_ns"), "30000|\n");
}

TEST(XlaImport, PythonsCallsAreNamedAsInPyTorch) {
  const store::Trace trace = ImportBytes(Planes() + Span(701, 1, "$api.py:31 run", 1, 9) +
                                         Span(701, 1, "$builtins len", 2, 1));
  EXPECT_EQ(Rows(trace, "ranges", "name,kind"), "api.py(31): run|python\nbuiltins len|python\n");
}

TEST(XlaImport, TheTimeAfterItsMillionthEventIsUnobserved) {
  std::string text = Planes() + Span(701, 1, "main", 0, 9'000'000) + Span(1, 2, "k", 1, 1);
  const std::string filler = R"({"ph":"X","pid":1,"tid":9,"ts":5,"dur":1},)";
  for (int i = 2; i < 1'000'000; ++i) text += filler;
  const store::Trace trace = ImportBytes(text);
  EXPECT_EQ(Rows(trace, "unobserved", "start_ns,end_ns"), "5000|\n");
  EXPECT_THAT(Rows(trace, "diagnostics", "code,message"), HasSubstr("cut_short|XLA stopped"));
}

}  // namespace
}  // namespace wg::test
