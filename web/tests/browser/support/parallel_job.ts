import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildDir, temporaryFolder, warpglass } from './warpglass';

/** A made-up job of 1,024 ranks: 256 replicas of 2 stages of 2 ranks. Rank 1021 has a slow GPU. */
export async function writeLargeJob(steps: number): Promise<string> {
  const folder = temporaryFolder();
  const [hosts, file] = [join(folder, 'hosts'), join(folder, 'job.wg')];
  const shape = ['--data=256', '--tensor=2', '--stages=2', `--steps=${steps}`];
  await promisify(execFile)(join(buildDir, 'bench/generate_trace'), [...shape, '-o', hosts]);
  await warpglass(['import', hosts, '-o', file]);
  return file;
}

/** The timeline's parameters for one of that job's reductions of gradients, over 256 ranks. */
export const GRADIENTS_KERNEL = {
  track: 'stream.1021.1021.20',
  within: '0,1000000000',
  name: 'ncclDevKernel_AllReduce_Sum_bf16_RING_LL',
  go: 1,
};
