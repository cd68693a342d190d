import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder, warpglass } from './warpglass';

export const ADD =
  'void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<c10::BFloat16> >(int, float*)';

/**
 * Each of 12 steps uploads a batch, and launches `gemm` once in the range `a*b`, twice in `a plus b`
 * and once in no range but the step. It ends with ADD, a mark, a sync and some time on the host.
 * One more `gemm` comes before the first step. The kernels of rank 3 take longer than rank 2's.
 */
function eventsOfRank(rank: number, gemmUs: number): object[] {
  const [pid, device] = [500 + rank, rank - 2];
  const events: object[] = [];
  let [now, done, correlation] = [1000, 0, 0];
  const onHost = (cat: string, name: string, ts: number, args = {}) =>
    events.push({ ph: 'X', cat, name, pid, tid: pid, ts, dur: now - ts, args });
  const launch = (name: string, dur: number, cat = 'kernel', more = {}) => {
    now += 8;
    const call = cat === 'kernel' ? 'cudaLaunchKernel' : 'cudaMemcpyAsync';
    onHost('cuda_runtime', call, now - 6, { correlation: ++correlation });
    const ts = Math.max(now + 2, done + 1);
    const args = { device, stream: 7, correlation, ...more };
    events.push({ ph: 'X', cat, name, pid: device, tid: 7, ts, dur, args });
    done = ts + dur;
  };
  const range = (name: string, body: () => void) => {
    const start = ++now;
    body();
    now++;
    onHost('user_annotation', name, start);
  };
  launch('gemm', gemmUs);
  for (let step = 0; step < 12; step++) {
    const gemm = () => launch('gemm', gemmUs + 40 * device + (correlation % 7));
    range('step', () => {
      launch('Memcpy HtoD (Pinned -> Device)', 30, 'gpu_memcpy', { bytes: 1 << 20 });
      range('a*b', gemm);
      range('a plus b', () => [gemm(), gemm()]);
      gemm();
      launch(ADD, 25);
      events.push({ ph: 'i', s: 't', name: 'launched', pid, tid: pid, ts: now });
      const waited = ++now;
      now = done + 2;
      onHost('cuda_runtime', 'cudaDeviceSynchronize', waited, { correlation: ++correlation });
      now += 300;
    });
  }
  return events;
}

/** One trace of the ranks 2 and 3, on the GPUs 0 and 1. */
export async function writeRanksTrace(name = 'ranks.wg', gemmUs = 100): Promise<string> {
  const folder = temporaryFolder();
  const files = [2, 3].map((rank) => {
    const file = join(folder, `rank${rank}.json`);
    const trace = {
      schemaVersion: 1,
      distributedInfo: { backend: 'nccl', rank, world_size: 4 },
      deviceProperties: [0, 1].map((id) => ({ id, name: 'Test GPU' })),
      traceEvents: eventsOfRank(rank, gemmUs),
    };
    writeFileSync(file, JSON.stringify(trace));
    return file;
  });
  await warpglass(['import', ...files, '-o', join(folder, name)]);
  return join(folder, name);
}
