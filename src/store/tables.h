// Every table and column of a trace, declared once. schema.h turns these lists into row structs and
// into the descriptions that the writer, the reader and SQL work from.
//
// Files name their columns, so a column or table may be added anywhere. None may be renamed,
// removed or given another meaning: stored traces and users' queries depend on them.
// A time column is coded relative to the time column before it, so keep them in causal order.
#pragma once

// clang-format off

// Definitions come first: the writer puts them in the file before the rows that refer to them.
#define WG_TABLES(X) \
  X(RunRow, runs, WG_RUN_COLUMNS, "One recording or imported file; a merged trace has several.") \
  X(ProcessRow, processes, WG_PROCESS_COLUMNS, "One program image: a process that calls exec gets a new row.") \
  X(ThreadRow, threads, WG_THREAD_COLUMNS, "Names of host threads.") \
  X(DeviceRow, devices, WG_DEVICE_COLUMNS, "GPUs and other compute devices.") \
  X(StackRow, stacks, WG_STACK_COLUMNS, "Host call stacks, as a tree: each row is a frame and its caller.") \
  X(StreamRow, streams, WG_STREAM_COLUMNS, "Names that the program gave to streams.") \
  X(CommunicatorRow, communicators, WG_COMMUNICATOR_COLUMNS, "A group of ranks, as one of its processes knows it.") \
  X(ClockRow, clocks, WG_CLOCK_COLUMNS, "Readings of other clocks beside the trace's clock.") \
  X(DiagnosticRow, diagnostics, WG_DIAGNOSTIC_COLUMNS, "What was dropped, refused, corrected or unavailable.") \
  X(CostRow, costs, WG_COST_COLUMNS, "What profiling cost the program, part by part.") \
  X(WindowRow, windows, WG_WINDOW_COLUMNS, "When capture was on. With no rows, it always was.") \
  X(DetailRow, detail_windows, WG_DETAIL_COLUMNS, "When every launch got its stack and operator, in a trace that samples them.") \
  X(UnobservedRow, unobserved, WG_UNOBSERVED_COLUMNS, "When a process's GPU work could not be seen, though capture was on.") \
  X(CallRow, api_calls, WG_CALL_COLUMNS, "CUDA runtime, CUDA driver and OpenCL calls.") \
  X(KernelRow, kernels, WG_KERNEL_COLUMNS, "One kernel launch, one run of a graph's kernel " \
    "node, or all that a kernel launched from the device.") \
  X(CopyRow, copies, WG_COPY_COLUMNS, "Memory copies.") \
  X(MemsetRow, memsets, WG_MEMSET_COLUMNS, "Memory fills.") \
  X(GraphRow, graphs, WG_GRAPH_COLUMNS, "Graph launches that were timed whole; their nodes have no rows.") \
  X(SyncRow, syncs, WG_SYNC_COLUMNS, "Waits, and the event records that they wait for.") \
  X(CollectiveRow, collectives, WG_COLLECTIVE_COLUMNS, "Collective and point-to-point calls of NCCL and MPI.") \
  X(AllocationRow, allocations, WG_ALLOCATION_COLUMNS, "Allocations and frees.") \
  X(TensorEventRow, tensor_events, WG_TENSOR_EVENT_COLUMNS, "What PyTorch's caching allocator did on a GPU.") \
  X(FailureRow, failed_allocations, WG_FAILURE_COLUMNS, "Requests for a GPU's memory that were refused.") \
  X(MigrationRow, migrations, WG_MIGRATION_COLUMNS, "Unified-memory migrations and page faults.") \
  X(RangeRow, ranges, WG_RANGE_COLUMNS, "Named spans of host time: NVTX, the SDK, a framework's operators.") \
  X(OriginRow, origins, WG_ORIGIN_COLUMNS, "Moments of host threads whose open ranges other work inherits.") \
  X(CpuSampleRow, cpu_samples, WG_CPU_SAMPLE_COLUMNS, "What host threads were doing.") \
  X(MarkRow, marks, WG_MARK_COLUMNS, "Named instants.") \
  X(SampleRow, samples, WG_SAMPLE_COLUMNS, "Values over time: device state, CPU use, the program's own counters.") \
  X(CounterRow, counters, WG_COUNTER_COLUMNS, "Exact hardware counters: one metric of one kernel launch or range.") \
  X(InspectionRow, inspections, WG_INSPECTION_COLUMNS, "A kernel that `inspect` looked into, in one process.") \
  X(InstructionRow, instructions, WG_INSTRUCTION_COLUMNS, "The machine code of inspected kernels, with what was counted.") \
  X(StallRow, stalls, WG_STALL_COLUMNS, "PC samples: how often a warp was seen at an instruction, and why it was there.") \
  X(CallSiteRow, call_sites, WG_CALL_SITE_COLUMNS, "The calls through which an instruction was inlined.") \
  X(SourceLineRow, source_lines, WG_SOURCE_LINE_COLUMNS, "The source text of inspected kernels.") \
  X(OverheadRow, overheads, WG_OVERHEAD_COLUMNS, "CUPTI's records of time that it or the driver spent.")

#define WG_RUN_COLUMNS(X) \
  X(name, Text, "The name given with --name, or an imported file's name.") \
  X(start_ns, Time, "When recording began.") \
  X(end_ns, Time, "When it ended; null if it was cut short.") \
  X(command, Text, "The command line, quoted for a shell, with values that may be secret masked.") \
  X(host, Text, "Host name.") \
  X(source, Text, "What recorded it, with its version.") \
  X(exit_code, Int, "The command's exit status, if it exited.") \
  X(signal, Int, "The signal that killed the command, if one did.") \
  X(arguments, Text, "`masked` if the command lines were masked, `kept` with --keep-arguments.") \
  X(memory, Int, "1 if it was recorded with --memory.")

#define WG_PROCESS_COLUMNS(X) \
  X(process, Process, "Its number in this trace.") \
  X(pid, Int, "The system's process id.") \
  X(parent_pid, Int, "Its parent's process id.") \
  X(name, Text, "The program's short name.") \
  X(start_ns, Time, "When it was first seen.") \
  X(end_ns, Time, "When it was seen to be gone.") \
  X(command, Text, "Its command line, masked likewise.") \
  X(host, Text, "Host name.") \
  X(rank, Int, "Its rank in a distributed job.") \
  X(local_rank, Int, "Its rank on its host.") \
  X(visible_devices, Text, "CUDA_VISIBLE_DEVICES, if set.") \
  X(ending, Text, "`exit`, `exec`, or `abrupt` if it ended without notice, as by a signal.")

#define WG_THREAD_COLUMNS(X) \
  X(process, Process, "Its process.") \
  X(thread, Int, "The system's thread id.") \
  X(name, Text, "The name given through NVTX, else the system's.")

#define WG_DEVICE_COLUMNS(X) \
  X(device, Device, "Its number in this trace: as nvidia-smi or the source counts, unless that is taken.") \
  X(name, Text, "Product name.") \
  X(api, Text, "`cuda`, `opencl`, `hip` or `level_zero`.") \
  X(host, Text, "Host name.") \
  X(uuid, Text, "Identifies it across processes.") \
  X(driver, Text, "Driver version.") \
  X(compute_major, Int, "Compute capability, major.") \
  X(compute_minor, Int, "Compute capability, minor.") \
  X(sm_count, Int, "Multiprocessors, or OpenCL compute units.") \
  X(clock_khz, Int, "Peak core clock.") \
  X(memory_bytes, Int, "Device memory.") \
  X(memory_clock_khz, Int, "Peak memory clock.") \
  X(memory_bus_bits, Int, "Memory bus width.") \
  X(l2_bytes, Int, "L2 cache size.") \
  X(threads_per_sm, Int, "Most resident threads on a multiprocessor.") \
  X(registers_per_sm, Int, "Registers on a multiprocessor.") \
  X(shared_bytes_per_sm, Int, "Shared memory on a multiprocessor.") \
  X(warp_size, Int, "Threads in a warp or wavefront.")

#define WG_STACK_COLUMNS(X) \
  X(process, Process, "Its process.") \
  X(stack, Int, "The stack that ends in this frame, numbered within the process from 1.") \
  X(parent, Int, "The caller's stack, a lower number; null for the outermost frame.") \
  X(function, Text, "The function; its module and offset if it has no name.") \
  X(file, Text, "Its source file, if known.") \
  X(line, Int, "The line that was running.") \
  X(module, Text, "The executable or library, for native code.") \
  X(language, Text, "`native` or `python`.") \
  X(own, Int, "1 for the user's own code; 0 for the system's and installed packages'.") \
  X(nn_class, Text, "For a frame that calls an nn.Module: the module's class.") \
  X(nn_name, Text, "Its name within the module that called it, such as `layers.3`; else its class.") \
  X(operators, Text, "For a frame of compiled code: the operators that this line computes.")

#define WG_STREAM_COLUMNS(X) \
  X(process, Process, "Its process.") \
  X(stream, Int, "Stream or command queue, numbered within the process.") \
  X(name, Text, "Its name.")

#define WG_COMMUNICATOR_COLUMNS(X) \
  X(process, Process, "The process.") \
  X(communicator, Text, "Its name in all its processes: NCCL's hash, or PyTorch's name of the process group.") \
  X(size, Int, "How many ranks it has.") \
  X(member, Int, "This process's rank within it.") \
  X(ranks, Text, "Its members' ranks in the job, such as `0,2,4`, if the source lists them.")

#define WG_CLOCK_COLUMNS(X) \
  X(host, Text, "Host name.") \
  X(time_ns, Time, "The trace's clock.") \
  X(clock, Text, "`wall` (nanoseconds since 1970), `tsc` (ticks) or `device` (nanoseconds).") \
  X(device, Device, "Whose clock, for `device`.") \
  X(value, Int, "That clock's reading at the same moment.")

#define WG_DIAGNOSTIC_COLUMNS(X) \
  X(severity, Text, "`info`, `warning` or `error`.") \
  X(code, Text, "A stable name for the kind of problem.") \
  X(count, Int, "How often it happened, or how many records it concerns.") \
  X(message, Text, "What happened, why, and what to do.") \
  X(process, Process, "The process concerned, if only one.") \
  X(start_ns, Time, "When it first happened.") \
  X(end_ns, Time, "When it last happened.")

#define WG_COST_COLUMNS(X) \
  X(process, Process, "The process that paid.") \
  X(name, Text, "The part of the cost.") \
  X(count, Int, "How many times it was paid.") \
  X(total_ns, Int, "The time in all.") \
  X(method, Text, "How the figure was measured or estimated.")

#define WG_WINDOW_COLUMNS(X) \
  X(process, Process, "The process that captured; null for all.") \
  X(start_ns, Time, "When capture began.") \
  X(end_ns, Time, "When it ended.")

#define WG_DETAIL_COLUMNS(X) \
  X(process, Process, "The process.") \
  X(start_ns, Time, "When that began.") \
  X(end_ns, Time, "When it ended; null if the trace ends first.")

#define WG_UNOBSERVED_COLUMNS(X) \
  X(process, Process, "The process.") \
  X(start_ns, Time, "When that began.") \
  X(end_ns, Time, "When it ended; null if the trace ends first.") \
  X(reason, Text, "`other profiler`, `no CUPTI`, `device launches` or `lost records`.")

#define WG_CALL_COLUMNS(X) \
  X(name, Text, "The function, with no version suffix.") \
  X(start_ns, Time, "When it was called.") \
  X(end_ns, Time, "When it returned; null if it never did.") \
  X(api, Text, "`runtime`, `driver` or `opencl`.") \
  X(process, Process, "The calling process.") \
  X(thread, Int, "The calling thread.") \
  X(correlation, Int, "Ties it, within its process, to the work that it caused.") \
  X(depth, Int, "0 for the program's own call, 1 or more for one made inside another.") \
  X(result, Int, "Its status code; 0 is success.") \
  X(stack, Int, "Where it was called from: its row in `stacks`.") \
  X(role, Text, "What it does: `launch`, `copy`, `async copy`, `device sync`, `stream sync`, " \
    "`event sync`, `stream poll`, `event poll`, `event record`, `stream wait`, `context record`, " \
    "`context wait`, `host function`, `value wait`, `allocate`, `free`, `async free`, `load` or `other`.")

// What all work on a device has in common, under the same names.
#define WG_WORK_COLUMNS(X) \
  X(call_start_ns, Time, "When the call that caused it began; null if that call is unknown.") \
  X(start_ns, Time, "When it began on the device; null if its times never arrived.") \
  X(end_ns, Time, "When it ended on the device; null with `start_ns`.") \
  X(device, Device, "The device.") \
  X(stream, Int, "Stream or command queue, numbered within the process.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The thread that made the call.") \
  X(call, Text, "The call's name.") \
  X(correlation, Int, "Equals that of the call in `api_calls`.") \
  X(graph, Int, "The graph that it belongs to, if any.") \
  X(stack, Int, "Its call's row in `stacks`; for a graph's node, that of its capture.") \
  X(origin, Int, "Its row in `origins`, if it is also inside the ranges that were open there.")

#define WG_KERNEL_COLUMNS(X) \
  X(name, Text, "Full, demangled name.") \
  WG_WORK_COLUMNS(X) \
  X(graph_node, Int, "Its node in that graph.") \
  X(grid_x, Int, "Blocks in x.") \
  X(grid_y, Int, "Blocks in y.") \
  X(grid_z, Int, "Blocks in z.") \
  X(block_x, Int, "Threads a block in x.") \
  X(block_y, Int, "Threads a block in y.") \
  X(block_z, Int, "Threads a block in z.") \
  X(cluster_x, Int, "Blocks a cluster in x.") \
  X(cluster_y, Int, "Blocks a cluster in y.") \
  X(cluster_z, Int, "Blocks a cluster in z.") \
  X(work_items, Int, "OpenCL's global size; grid and block are null if the driver chose them.") \
  X(registers, Int, "Registers a thread.") \
  X(static_shared_bytes, Int, "Static shared memory a block.") \
  X(dynamic_shared_bytes, Int, "Dynamic shared memory a block.") \
  X(shared_bytes, Int, "Both together, from a source that does not tell them apart.") \
  X(local_bytes, Int, "Local memory a thread.") \
  X(occupancy, Real, "Theoretical occupancy, from 0 to 1.") \
  X(occupancy_limit, Text, "What limits it: `warps`, `registers`, `shared memory`, `barriers`, `clusters` or `blocks`.") \
  X(untimed, Text, "Why it has no times: `unfinished` (not known to have ended), `lost` (it ended) or `invalid`.") \
  X(waited_ns, Int, "For how long after its start the kernel before it in the stream still ran, as with programmatic dependent launch.")

#define WG_COPY_COLUMNS(X) \
  X(name, Text, "`Memcpy` and the direction, or the source's own name.") \
  WG_WORK_COLUMNS(X) \
  X(bytes, Int, "Bytes copied.") \
  X(direction, Text, "`HtoD`, `DtoH`, `DtoD`, `HtoH` or `PtoP`.") \
  X(source_memory, Text, "`pageable`, `pinned`, `device`, `array` or `managed`.") \
  X(destination_memory, Text, "Likewise.") \
  X(source_device, Device, "For `PtoP`.") \
  X(destination_device, Device, "For `PtoP`.") \
  X(batched, Int, "For copies of one batch that were timed together: how many. Null for a single copy.")

#define WG_MEMSET_COLUMNS(X) \
  X(name, Text, "`Memset`, or the source's own name.") \
  WG_WORK_COLUMNS(X) \
  X(bytes, Int, "Bytes filled.") \
  X(memory, Text, "`pinned`, `device`, `array` or `managed`.")

#define WG_GRAPH_COLUMNS(X) \
  X(name, Text, "`Graph` and its number.") \
  WG_WORK_COLUMNS(X)

#define WG_SYNC_COLUMNS(X) \
  X(kind, Text, "The host waits: `device`, `stream`, `event`. A stream acts: `record`, `wait`. " \
    "It waits for something else: `host function`, `value`, `semaphore`.") \
  X(start_ns, Time, "When the call began.") \
  X(end_ns, Time, "When it returned.") \
  X(device, Device, "The device.") \
  X(stream, Int, "The stream that is waited for, records or waits; null for a whole context.") \
  X(event, Int, "The event, numbered within the process.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The calling thread.") \
  X(correlation, Int, "Equals that of the call in `api_calls`.") \
  X(record_correlation, Int, "For `event` and `wait`: the correlation of the call that is waited for.") \
  X(stack, Int, "Its call's row in `stacks`.")

#define WG_COLLECTIVE_COLUMNS(X) \
  X(name, Text, "`AllReduce`, `AllGather`, `ReduceScatter`, `AllToAll`, `Broadcast`, `Reduce`, `Gather`, " \
    "`Scatter`, `Barrier`, `Send`, `Recv`, `SendRecv`, or `Wait` for MPI's other calls.") \
  X(start_ns, Time, "When it was called. A graph's collective has one row, from its capture.") \
  X(end_ns, Time, "When it returned, or the group of calls that it was in; null if that never happened.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The calling thread.") \
  X(library, Text, "`nccl`, whose kernel does the work, or `mpi`, where the call does.") \
  X(communicator, Text, "Its row in `communicators`; null if the source does not say.") \
  X(sequence, Int, "Its place among the communicator's collectives, or among the messages to or from that peer.") \
  X(bytes, Int, "The size of the whole tensor.") \
  X(part_bytes, Int, "The size of one rank's part, where the operation gathers or scatters parts.") \
  X(peer, Int, "The other side of a message, or the root, as a rank within the communicator.") \
  X(correlation, Int, "Equals that of its kernel, if it is known.") \
  X(stack, Int, "Where it was called from: its row in `stacks`. Repeated calls have none.")

#define WG_ALLOCATION_COLUMNS(X) \
  X(operation, Text, "`allocate` or `free`.") \
  X(time_ns, Time, "When.") \
  X(bytes, Int, "Size.") \
  X(address, Int, "Address or handle, which pairs a free with its allocation.") \
  X(memory, Text, "`device`, `pinned`, `array`, `managed`, or `mapped` for cuMemMap.") \
  X(device, Device, "The device.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The calling thread.") \
  X(call, Text, "The call's name.") \
  X(correlation, Int, "Equals that of the call in `api_calls`.") \
  X(stack, Int, "Its call's row in `stacks`.") \
  X(allocator, Text, "With --memory: `pytorch` if its caching allocator asked, to put tensors there.") \
  X(pool, Text, "`stream` for a block of cudaMallocAsync, `graph` for one of a graph's node.")

#define WG_TENSOR_EVENT_COLUMNS(X) \
  X(operation, Text, "`allocate`, `free`, or `label`, which gives a live block its `role` and `module`.") \
  X(time_ns, Time, "When.") \
  X(bytes, Int, "The size of the block, which the allocator has rounded up.") \
  X(address, Int, "The block's address.") \
  X(requested_bytes, Int, "The size that was asked for.") \
  X(allocated_bytes, Int, "PyTorch's `memory_allocated` afterwards. Null for a block from before what --last kept.") \
  X(reserved_bytes, Int, "Its `memory_reserved`, likewise.") \
  X(device, Device, "The device.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The thread.") \
  X(stack, Int, "Where it was allocated: its row in `stacks`.") \
  X(op, Text, "The operator that the program called, or autograd's node.") \
  X(phase, Text, "`backward` or `optimizer`, if it happened in one of those.") \
  X(role, Text, "`parameter`, `gradient` or cuBLAS's `workspace`, if it is known to be one.") \
  X(module, Text, "The nn.Module that a parameter belongs to.") \
  X(captured, Int, "1 if a CUDA graph was being captured.")

#define WG_FAILURE_COLUMNS(X) \
  X(outcome, Text, "`failed`, or `retried` if the thread freed memory and then got what it had asked for.") \
  X(start_ns, Time, "When the first attempt began.") \
  X(end_ns, Time, "When the last one ended.") \
  X(bytes, Int, "The size that was asked for.") \
  X(allocator, Text, "`pytorch` if it raised OutOfMemoryError.") \
  X(call, Text, "The CUDA call that failed, if one did.") \
  X(allocated_bytes, Int, "For `pytorch`: its `memory_allocated` then.") \
  X(reserved_bytes, Int, "Its `memory_reserved` then.") \
  X(device, Device, "The device.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The thread.") \
  X(stack, Int, "Where it asked: its row in `stacks`.")

#define WG_MIGRATION_COLUMNS(X) \
  X(kind, Text, "`HtoD`, `DtoH`, `DtoD`, `gpu_fault` or `cpu_fault`.") \
  X(start_ns, Time, "When it began.") \
  X(end_ns, Time, "When it ended.") \
  X(bytes, Int, "Bytes moved.") \
  X(faults, Int, "Faults, or groups of them on a GPU.") \
  X(address, Int, "The first address.") \
  X(device, Device, "The device.") \
  X(process, Process, "The process.")

#define WG_RANGE_COLUMNS(X) \
  X(name, Text, "Its name.") \
  X(start_ns, Time, "When it was opened.") \
  X(end_ns, Time, "When it was closed; null if it never was.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The thread that opened it. Work that this thread launches meanwhile is inside it.") \
  X(end_thread, Int, "The thread that closed it, if another. Then all the process's work is inside it.") \
  X(kind, Text, "`range`, or `operator` or `python` for a framework's own.") \
  X(domain, Text, "NVTX domain.") \
  X(detail, Text, "More about it, such as an operator's input shapes.") \
  X(inputs, Text, "An operator's inputs in order, with types, strides and whole-number arguments.") \
  X(sequence, Int, "Autograd's number, which a backward operator shares with its forward one.") \
  X(stack, Int, "For an operator with a `sequence`: where it was called from.")

#define WG_ORIGIN_COLUMNS(X) \
  X(process, Process, "The process.") \
  X(origin, Int, "Its number within the process.") \
  X(kind, Text, "`backward`: the thread waited for PyTorch's autograd thread. `capture`: it captured a graph's node. " \
    "`worker`: it waited for a thread of XLA's. `scope`: an imported file has no call, and places the work here.") \
  X(time_ns, Time, "When.") \
  X(thread, Int, "The thread.") \
  X(parent, Int, "The origin that this one inherits from in turn, if any.")

#define WG_CPU_SAMPLE_COLUMNS(X) \
  X(state, Text, "`running`, or `blocked` if the thread was off the CPU.") \
  X(start_ns, Time, "When the time that the sample stands for began.") \
  X(end_ns, Time, "When it ended.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The thread.") \
  X(stack, Int, "Where the thread was: its row in `stacks`; null if unknown.") \
  X(reason, Text, "What it waited for, if known: `read`, `write`, `disk` (either), `sleep`, `lock` or `child`. A large `write` may be running.")

#define WG_MARK_COLUMNS(X) \
  X(name, Text, "Its name.") \
  X(time_ns, Time, "When.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The thread.") \
  X(domain, Text, "NVTX domain.")

#define WG_SAMPLE_COLUMNS(X) \
  X(name, Text, "What was measured.") \
  X(time_ns, Time, "When. The value stands until the next sample of its series.") \
  X(value, Real, "The value; null where a series of counters breaks off.") \
  X(unit, Text, "Its unit.") \
  X(source, Text, "`nvml`, `counters`, `cuda`, `cpu` or `user`.") \
  X(device, Device, "The device, for a device's series.") \
  X(process, Process, "The process, for a process's or thread's series.") \
  X(thread, Int, "The thread, for a thread's series.") \
  X(interval_ns, Int, "For `counters`: how long the hardware counts for one sample.")

#define WG_COUNTER_COLUMNS(X) \
  X(kernel, Text, "The kernel's full, demangled name; null for a range.") \
  X(range, Text, "The range's name; null for a kernel.") \
  X(launch, Int, "Which launch or range of that name in its process, from 1.") \
  X(metric, Text, "CUPTI's name for what was counted.") \
  X(value, Real, "Its value; null if CUPTI gave none.") \
  X(unit, Text, "Its unit.") \
  X(time_ns, Time, "When measuring began.") \
  X(device, Device, "The device.") \
  X(context, Int, "The CUDA context, numbered within the process. A range has rows for each that it used.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The launching thread.")

// What ties a row to its inspection, under the same names.
#define WG_INSPECTED_COLUMNS(X) \
  X(kernel, Text, "The kernel's full, demangled name.") \
  X(process, Process, "The process.") \
  X(code, Int, "The kernel's code, numbered within the process: two modules may use one name.")

#define WG_INSPECTION_COLUMNS(X) \
  WG_INSPECTED_COLUMNS(X) \
  X(device, Device, "The device that ran it, if only one did.") \
  X(architecture, Text, "What it was compiled for, such as `sm_90`.") \
  X(mode, Text, "`bblatency`, `memlatency` or `instcount`; null for all three.") \
  X(launches, Int, "The launches that were sampled.") \
  X(gpu_ns, Int, "Their time on the device, in all.") \
  X(cycles, Real, "Estimated GPU cycles a launch.") \
  X(cycles_method, Text, "How they were estimated.") \
  X(samples, Int, "PC samples of those launches.") \
  X(sample_interval_cycles, Int, "Cycles from one sample of a multiprocessor to its next.") \
  X(counted_launches, Int, "The launches whose instructions were counted.") \
  X(counted_threads, Int, "Their threads, in all; null if unknown.")

#define WG_INSTRUCTION_COLUMNS(X) \
  WG_INSPECTED_COLUMNS(X) \
  X(address, Int, "Bytes from the start of the kernel. Functions that it calls follow it.") \
  X(text, Text, "Its disassembly; null without nvdisasm.") \
  X(opcode, Text, "Its operation, without modifiers.") \
  X(category, Text, "The kind of operation, such as `fp32`, `integer`, `load` or `atomic`.") \
  X(memory, Text, "What it accesses: `global`, `shared`, `local`, `constant`, `texture` or `generic`.") \
  X(block, Int, "The address at which its basic block begins.") \
  X(target, Int, "The address to which it branches.") \
  X(address_load, Int, "For a load: the address of the load whose result says where it reads.") \
  X(function, Text, "The innermost function, inlined or not.") \
  X(file, Text, "The source file of that function.") \
  X(line, Int, "The line in that file.") \
  X(executions, Int, "How often a warp executed it, in all counted launches.") \
  X(thread_executions, Int, "The threads that were active in those warps, added up.") \
  X(enabled_executions, Int, "Those of them whose predicate was true.") \
  X(sectors, Int, "The 32-byte sectors of global or local memory that it asked for.") \
  X(ideal_sectors, Int, "The fewest sectors that could hold the same bytes.") \
  X(wavefronts, Int, "The passes through shared memory that it took.") \
  X(ideal_wavefronts, Int, "The passes that it would take without bank conflicts.")

#define WG_STALL_COLUMNS(X) \
  WG_INSPECTED_COLUMNS(X) \
  X(address, Int, "The instruction that the warp was about to issue.") \
  X(reason, Text, "CUPTI's name for the warp's state; `selected` means that it issued.") \
  X(samples, Int, "How often it was seen so.") \
  X(cause_address, Int, "The earlier instruction that it waited for, if that is known.")

#define WG_CALL_SITE_COLUMNS(X) \
  WG_INSPECTED_COLUMNS(X) \
  X(address, Int, "The instruction.") \
  X(depth, Int, "1 for the call of its own function, 2 for the call of that caller, and so on.") \
  X(function, Text, "The function in which the call stands.") \
  X(file, Text, "The source file of the call.") \
  X(line, Int, "Its line.")

#define WG_SOURCE_LINE_COLUMNS(X) \
  X(process, Process, "The process whose kernels were made from it.") \
  X(file, Text, "The file, as in `instructions`.") \
  X(line, Int, "The line's number, from 1.") \
  X(text, Text, "The line, without its end.")

#define WG_OVERHEAD_COLUMNS(X) \
  X(name, Text, "The kind of overhead.") \
  X(start_ns, Time, "When it began.") \
  X(end_ns, Time, "When it ended.") \
  X(process, Process, "The process.") \
  X(thread, Int, "The thread, if it concerns one.")

// clang-format on
