import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './warpglass';

const MIB = 2 ** 20;
const STEPS = 12;

/**
 * A PyTorch profiler's file of 12 steps of 1 ms, with a process for each GPU of 1 GiB. In a step,
 * line 10 of `file` takes 100 MiB inside `module`, and 1 MiB more for each GPU before its own. Line
 * 20 then takes 64 MiB for good, and the first tensor is freed. The GPU `fails` ends with a refusal.
 */
export function writeMemoryTrace({
  gpus = 1,
  fails = -1,
  file = 'train.py',
  module = 'Net',
} = {}): string {
  const traceEvents: object[] = [];
  let correlation = 0;
  for (let device = 0; device < gpus; device++) {
    const host = { pid: 500 + device, tid: 500 + device };
    const span = (cat: string, name: string, ts: number, dur: number, args = {}) =>
      traceEvents.push({ ph: 'X', cat, name, ...host, ts, dur, args });
    let [allocated, reserved] = [0, 0];
    const instant = (name: string, ts: number, more: object) => {
      const totals = { 'Total Allocated': allocated, 'Total Reserved': reserved };
      const args = { 'Device Type': 1, 'Device Id': device, ...totals, ...more };
      traceEvents.push({ ph: 'i', cat: 'cpu_instant_event', s: 't', name, ...host, ts, args });
    };
    const change = (ts: number, Addr: number, Bytes: number) => {
      allocated += Bytes;
      reserved = Math.max(reserved, allocated);
      instant('[memory]', ts, { Addr, Bytes });
    };
    const allocate = (line: number, ts: number, address: number, bytes: number) => {
      span('python_function', `${file}(${line}): step`, ts, 100);
      span('cpu_op', 'aten::mul', ts + 10, 80);
      change(ts + 20, address, bytes);
      span('cuda_runtime', 'cudaLaunchKernel', ts + 30, 5, { correlation: ++correlation });
      const kernel = { ph: 'X', cat: 'kernel', name: `kernel_${line}`, pid: device, tid: 7 };
      traceEvents.push({
        ...kernel,
        ts: ts + 40,
        dur: 200,
        args: { device, stream: 7, correlation },
      });
    };
    for (let step = 0; step < STEPS; step++) {
      const [ts, brief] = [1000 * (step + 1), (100 + device) * MIB];
      span('user_annotation', `ProfilerStep#${step}`, ts, 990);
      span('python_function', `nn.Module: ${module}`, ts + 5, 200);
      allocate(10, ts + 10, 2 ** 32, brief);
      allocate(20, ts + 300, 2 ** 33 + step * 64 * MIB, 64 * MIB);
      change(ts + 600, 2 ** 32, -brief);
    }
    if (device === fails) instant('[OutOfMemory]', 1000 * STEPS + 800, { Bytes: 512 * MIB });
  }
  const deviceProperties = Array.from({ length: gpus }, (_, id) => ({
    id,
    name: 'Test GPU',
    totalGlobalMem: 1024 * MIB,
  }));
  const path = join(temporaryFolder(), 'memory.json');
  writeFileSync(path, JSON.stringify({ schemaVersion: 1, deviceProperties, traceEvents }));
  return path;
}
