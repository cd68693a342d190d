import { execFile, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

export const sourceDir = fileURLToPath(new URL('../../../..', import.meta.url));
export const fixture = (path: string) => join(sourceDir, 'tests', path);
export const buildDir = process.env.WARPGLASS_BUILD_DIR ?? join(sourceDir, 'build');
const executable = join(buildDir, 'bin/warpglass');

/** The program that scripts/demo traces where there is no GPU: 50 launches of one kernel. */
export const demoProgram = join(buildDir, 'examples/vector_add_opencl');

const children: ChildProcessWithoutNullStreams[] = [];
const folders: string[] = [];

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'warpglass-web-'));
  folders.push(folder);
  return folder;
}

/** Runs a command to its end, and throws if it fails. */
export function warpglass(args: string[], env: Record<string, string> = {}) {
  return promisify(execFile)(executable, args, {
    env: { ...process.env, ...env },
    maxBuffer: Infinity,
  });
}

export interface Running {
  child: ChildProcessWithoutNullStreams;
  /** Waits until either stream has printed something that matches. */
  printed: (pattern: RegExp) => Promise<RegExpExecArray>;
  /** The first URL that it prints. */
  url: () => Promise<string>;
}

/** Starts a command that runs until `cleanUp`. */
export function startWarpglass(
  args: string[],
  env: Record<string, string> = {},
  cwd?: string,
): Running {
  const child = spawn(executable, args, { env: { ...process.env, ...env }, cwd });
  children.push(child);
  let output = '';
  let closed = false;
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (data: Buffer) => (output += data.toString()));
  }
  child.on('close', () => (closed = true));
  const printed = async (pattern: RegExp) => {
    for (;;) {
      const match = pattern.exec(output);
      if (match) return match;
      if (closed) throw new Error(`warpglass ended without printing ${pattern}:\n${output}`);
      await new Promise((done) => setTimeout(done, 20));
    }
  };
  return { child, printed, url: async () => (await printed(/https?:\/\/\S+(?=\s)/))[0] };
}

/** A new trace of the demo program. */
export async function traceDemo(): Promise<string> {
  const file = join(temporaryFolder(), 'demo.wg');
  await warpglass(['trace', '-o', file, '--', demoProgram]);
  return file;
}

/** The URL of a `warpglass view` of these files. */
export function view(...paths: string[]): Promise<string> {
  return startWarpglass(['view', '--no-browser', ...paths]).url();
}

/** A `warpglass view --launch` in that folder: the link that may be shared, and the second secret. */
export async function viewWithLaunch(folder: string) {
  const server = startWarpglass(['view', '--launch', '--no-browser'], {}, folder);
  const [, key = ''] = await server.printed(/launch key is (\w+)\s/);
  return { url: await server.url(), key };
}

/** The URL of a file's `export --format html`. */
export async function exportPage(path: string): Promise<string> {
  const html = join(temporaryFolder(), 'exported.html');
  await warpglass(['export', path, '--format', 'html', '-o', html]);
  return pathToFileURL(html).href;
}

export async function stopWarpglass() {
  for (const child of children.splice(0)) {
    if (child.exitCode !== null || child.signalCode !== null) continue;
    // `trace --view` passes a first signal on to its command, and serves until another.
    const again = setInterval(() => child.kill(), 500);
    child.kill();
    await once(child, 'exit');
    clearInterval(again);
  }
}

export async function cleanUp() {
  await stopWarpglass();
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}
