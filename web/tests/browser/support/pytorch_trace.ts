import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './warpglass';

/**
 * A PyTorch profiler's file in which each of 20 steps launches the `kernels`, waits for them, and
 * then spends 300 µs on the host while the GPU idles. Each kernel runs for `kernelUs`. In a name,
 * ÿ becomes the byte 0xFF, which is not UTF-8.
 */
export function writePytorchTrace(fileName: string, kernels: string[], kernelUs = 100): string {
  const traceEvents: object[] = [];
  const onHost = (cat: string, name: string, ts: number, dur: number, args = {}) =>
    traceEvents.push({ ph: 'X', cat, name, pid: 500, tid: 500, ts, dur, args });
  let [ts, correlation] = [1000, 0];
  for (let step = 0; step < 20; step++) {
    const done = ts + 12 + kernels.length * kernelUs;
    onHost('user_annotation', 'step', ts, done + 300 - ts);
    for (const [index, name] of kernels.entries()) {
      onHost('cpu_op', name, ts + 10 * index + 1, 8);
      onHost('cuda_runtime', 'cudaLaunchKernel', ts + 10 * index + 2, 5, {
        correlation: ++correlation,
      });
      const args = { device: 0, stream: 7, correlation, grid: [264, 2, 1], block: [256, 1, 1] };
      traceEvents.push({
        ph: 'X',
        cat: 'kernel',
        name,
        pid: 0,
        tid: 7,
        ts: ts + 10 + index * kernelUs,
        dur: kernelUs,
        args,
      });
    }
    const waited = ts + 10 * kernels.length + 1;
    onHost('cuda_runtime', 'cudaDeviceSynchronize', waited, done - waited, {
      correlation: ++correlation,
    });
    ts = done + 301;
  }
  const path = join(temporaryFolder(), fileName);
  writeFileSync(
    path,
    JSON.stringify({
      schemaVersion: 1,
      deviceProperties: [{ id: 0, name: 'Test GPU' }],
      traceEvents,
    }),
    'latin1',
  );
  return path;
}
