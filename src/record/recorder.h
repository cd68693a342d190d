#pragma once

#include <span>
#include <string>

#include "os/launch/launcher.h"
#include "os/sockets/local_socket.h"
#include "record/options.h"
#include "record/run.h"
#include "record/trace_output.h"

namespace wg::record {

class JoinedJob;

// Records until the job has ended. Returns false if the trace was left cut short because the
// launcher was killed. Throws an Error if the trace cannot be written; the target is unaffected.
// `warnings` are about the environment that the target was given. With `joined`, that says
// when the recording is over.
bool Record(const Options& options, os::Listener listener, os::Job job,
            std::span<const std::string> warnings, TraceOutput& output, FrontEnd& front_end,
            JoinedJob* joined = nullptr);

}  // namespace wg::record
