/**
 * The page's memory on a large trace, and how soon it draws.
 *
 *     npm run bench -- /path/to/100000000.wg
 *
 * It opens the timeline in Chromium, zooms from the whole trace to nanoseconds and back at several
 * places, and then opens the largest tables. It fails if the page's process ever held 300 MB.
 */
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { cleanUp, view } from '../tests/browser/support/warpglass';
import { startBareChromium } from './bare_chromium';

const LIMIT_MB = 300;
const PLACES = [0.2, 0.5, 0.8];

/** Runs in the page. Waits until one selector finds something and the other nothing. */
async function until(present: string, absent: string) {
  while (!document.querySelector(present) || document.querySelector(absent)) {
    const failure = document.querySelector('[role=alert]');
    if (failure) throw new Error(failure.textContent ?? '');
    await new Promise((done) => setTimeout(done, 10));
  }
}

/** Runs in the page. Turns the wheel, and returns the milliseconds until each view was complete. */
async function zoomInAndOut(place: number): Promise<number[]> {
  const canvas = document.querySelector('canvas[role=application]');
  if (!canvas) throw new Error('There is no timeline.');
  const { left, top, width } = canvas.getBoundingClientRect();
  const length = () => document.querySelector('[aria-label="Time in view"]')?.textContent;
  const times = [];
  for (const deltaY of [-160, 160]) {
    for (let last; last !== length();) {
      last = length();
      const began = performance.now();
      canvas.dispatchEvent(
        new WheelEvent('wheel', { deltaY, clientX: left + place * width, clientY: top + 50 }),
      );
      do await new Promise(requestAnimationFrame);
      while (canvas.getAttribute('aria-busy') === 'true');
      times.push(performance.now() - began);
    }
  }
  return times;
}

async function measure({ send }: ReturnType<typeof startBareChromium>, file: string) {
  const { targetId } = await send<{ targetId: string }>('Target.createTarget', {
    url: 'about:blank',
  });
  const { sessionId } = await send<{ sessionId: string }>('Target.attachToTarget', {
    targetId,
    flatten: true,
  });
  await send(
    'Emulation.setDeviceMetricsOverride',
    { width: 1920, height: 1080, deviceScaleFactor: 1, mobile: false },
    sessionId,
  );
  async function inPage<Args extends unknown[], Value>(
    work: (...args: Args) => Promise<Value>,
    ...args: Args
  ) {
    const expression = `(${work.toString()})(...${JSON.stringify(args)})`;
    const reply = await send<{
      result: { value: Value; description: string };
      exceptionDetails?: object;
    }>('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true }, sessionId);
    if (reply.exceptionDetails) throw new Error(reply.result.description);
    return reply.result.value;
  }

  const began = performance.now();
  const seconds = () => `${((performance.now() - began) / 1000).toFixed(2)} s`;
  const url = await view(file);
  const go = (page: string) => send('Page.navigate', { url: `${url}#/t/1/${page}` }, sessionId);
  await go('timeline');
  await inPage(until, 'canvas[aria-busy=false]', '[aria-busy=true]');
  console.log(`first timeline drawn after ${seconds()}`);
  await inPage(until, 'canvas[aria-busy=false]', '[data-indexing]');
  console.log(`all tracks indexed after ${seconds()}`);

  const times: number[] = [];
  for (const place of PLACES) times.push(...(await inPage(zoomInAndOut, place)));
  times.sort((a, b) => a - b);
  const [median, slow] = [0.5, 0.95].map((share) =>
    times[Math.floor(share * times.length)]?.toFixed(0),
  );
  console.log(
    `from a zoom to its full picture: median ${median} ms, ` +
      `95th percentile ${slow} ms, of ${times.length}`,
  );

  for (const [page, title] of [
    ['kernels', 'Launches'],
    ['api', 'Functions'],
  ] as const) {
    await go(page);
    await inPage(until, `[aria-label=${title}] tbody tr`, '[aria-busy=true]');
  }

  // The largest renderer is the page's. Its resident memory counts Chromium's own code too.
  const { processInfo } = await send<{ processInfo: { type: string; id: number }[] }>(
    'SystemInfo.getProcessInfo',
  );
  const mbOf = (pid: number, field: string) =>
    (Number(
      new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1],
    ) *
      1024) /
    1e6;
  const renderers = processInfo
    .filter(({ type }) => type === 'renderer')
    .map(({ id }) => ({ peak: mbOf(id, 'VmHWM'), code: mbOf(id, 'RssFile') }));
  const { peak, code } = renderers.reduce((a, b) => (a.peak > b.peak ? a : b));
  console.log(
    `the page's peak resident memory: ${peak.toFixed(0)} MB (limit ${LIMIT_MB} MB), ` +
      `of which ${code.toFixed(0)} MB is Chromium's files`,
  );
  return peak < LIMIT_MB;
}

const [file] = process.argv.slice(2);
if (!file) {
  console.error('usage: npm run bench -- TRACE');
  process.exit(2);
}
const chromium = startBareChromium();
try {
  // npm runs scripts in the package's folder.
  process.exitCode = (await measure(chromium, resolve(process.env.INIT_CWD ?? '.', file))) ? 0 : 1;
} finally {
  await chromium.close();
  await cleanUp();
}
