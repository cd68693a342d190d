// One run of a program, with a recorder beside it.
#pragma once

#include "record/options.h"
#include "record/run.h"

namespace wg::record {

// A status above this says that a signal killed the command.
inline constexpr int kKilled = 128;

// Throws a UsageError if the trace would replace a file that the command names, such as its script.
// An older trace may be named.
void RefuseToReplaceInput(const Options& options);

// Raises this process's limits, and returns if they leave room to record. Otherwise it says why,
// and this process becomes the command. Throws an Error if the trace's name is taken, and a
// CommandError if the command cannot be run.
void PrepareToLaunch(const Options& options, FrontEnd& front_end);

// Throws a CommandError, and then leaves no trace. If the trace has ended up elsewhere, the user
// has been told, and the file at `options.path` must not be read.
Outcome RecordCommand(const Options& options, FrontEnd& front_end);

// For `trace --pid`: records in this process, until the duration is over, the job has ended or a
// signal asks for the end. Throws an Error, and then leaves no trace.
Outcome RecordRunningJob(const Options& options, FrontEnd& front_end);

// For the recorder that the SDK's Start spawns. It tells the program, through a socket, which
// variables to set, each ended by a NUL and all by one more. It then records until the program ends
// or sends a byte.
Outcome RecordParent(const Options& options, FrontEnd& front_end);

}  // namespace wg::record
