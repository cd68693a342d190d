// The functions behind include/warpglass.
#include <cstdio>

#include "os/thread.h"
#include "probe/annotations.h"
#include "probe/sdk/recording.h"
#include "probe/session.h"
#include "warpglass/detail/probe_table.h"

namespace wg::probe::sdk {
namespace {

void SwitchCapture(void (Capture::*change)()) {
  if (Session* session = Session::Get()) Guarded([&] { (session->capture().*change)(); });
}

void Report(warpglass_result* result, auto action) {
  const auto set = [&](warpglass_status status, const char* message) {
    result->status = status;
    std::snprintf(result->message, sizeof(result->message), "%s", message);
  };
  try {
    const Outcome outcome = action();
    set(outcome.status, outcome.message.c_str());
  } catch (const std::exception& error) {
    set(WARPGLASS_FAILED, error.what());
  }
}

}  // namespace

extern "C" [[gnu::visibility(
    "default")]] constinit const warpglass_probe_table warpglass_probe_table_v1 = {
    .size = sizeof(warpglass_probe_table),
    .push = [](const char* name) { PushRange(nullptr, TextOf(name)); },
    .pop = [] { PopRange(nullptr); },
    .mark = [](const char* name) { Mark(nullptr, TextOf(name)); },
    .counter = [](const char* name, double value) { Count(TextOf(name), value); },
    .name_thread = [](const char* name) { NameThread(os::ThreadId(), TextOf(name)); },
    .start_capture = [] { SwitchCapture(&Capture::Start); },
    .stop_capture = [] { SwitchCapture(&Capture::Stop); },
    .start =
        [](const char* executable, const char* output, const char* const* arguments,
           int nvtx_in_use, warpglass_result* result) {
          Report(result,
                 [&] { return StartRecording({executable, output, arguments}, nvtx_in_use != 0); });
        },
    .stop = [](warpglass_result* result) { Report(result, StopRecording); },
};

}  // namespace wg::probe::sdk
