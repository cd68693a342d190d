import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { findChromium } from '../tests/browser/support/chromium';
import { temporaryFolder } from '../tests/browser/support/warpglass';

interface Reply {
  id?: number;
  result: unknown;
  error?: { message: string };
}

interface ProcessInfo {
  type: string;
  id: number;
  /** In seconds. */
  cpuTime: number;
}

/**
 * Chromium, driven through its debugging pipe with nothing switched on. Playwright always watches
 * the network, which makes the page's process keep a copy of every answer.
 */
export function startBareChromium() {
  const flags = [
    'headless',
    'disable-gpu',
    'disable-quic',
    'no-first-run',
    'disable-sync',
    'disable-background-networking',
    'disable-component-update',
    'remote-debugging-pipe',
    `user-data-dir=${temporaryFolder()}`,
  ];
  if (process.getuid?.() === 0) flags.push('no-sandbox');
  const child = spawn(
    findChromium(),
    flags.map((flag) => `--${flag}`),
    { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] },
  );

  const waiting: ((reply: Reply) => void)[] = [];
  let unread = '';
  (child.stdio[4] as Readable).setEncoding('utf8').on('data', (data: string) => {
    const messages = (unread + data).split('\0');
    unread = messages.pop() ?? '';
    for (const reply of messages.map((text) => JSON.parse(text) as Reply))
      waiting[reply.id ?? -1]?.(reply);
  });
  const exited = once(child, 'exit');

  async function send<Result>(method: string, params = {}, sessionId?: string): Promise<Result> {
    const replied = new Promise<Reply>((done) => {
      const id = waiting.push(done) - 1;
      (child.stdio[3] as Writable).write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    });
    const reply = await Promise.race([replied, exited.then(() => null)]);
    if (!reply || reply.error)
      throw new Error(`${method}: ${reply?.error?.message ?? 'Chromium ended'}`);
    return reply.result as Result;
  }

  const processes = async () =>
    (await send<{ processInfo: ProcessInfo[] }>('SystemInfo.getProcessInfo')).processInfo;

  /** Chromium goes on starting for seconds after its first answer. This waits until it rests. */
  async function untilIdle() {
    for (let before = -Infinity; ; await sleep(500)) {
      const used = (await processes()).reduce((sum, { cpuTime }) => sum + cpuTime, 0);
      if (Math.abs(used - before) < 0.03) return;
      before = used;
    }
  }

  const close = async () => {
    await send('Browser.close').catch(() => {});
    await exited;
  };
  return { send, processes, untilIdle, close };
}
