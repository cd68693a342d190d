/**
 * The page's memory on a large trace, and how soon it draws.
 *
 *     npm run bench -- /path/to/100000000.wg
 *
 * In a Chromium that is already running, it times `view` from its start to the first timeline,
 * beside the `kernels` view. Then it zooms from the whole trace to nanoseconds and back at several
 * places, and opens the largest tables. It fails if the page's process ever held 300 MB.
 */
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { cleanUp, stopWarpglass, view, warpglass } from '../tests/browser/support/warpglass';
import { startBareChromium } from './bare_chromium';

const LIMIT_MB = 300;
const ROUNDS = 5;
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

async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(share * values.length)] ?? NaN;
}

type Chromium = ReturnType<typeof startBareChromium>;

async function openTab({ send }: Chromium) {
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

  return {
    inPage,
    go: (url: string) => send('Page.navigate', { url }, sessionId),
    close: () => send('Target.closeTarget', { targetId }),
  };
}

/** Each round has a new server and tab. The last stay open. */
async function timeFirstTimeline(chromium: Chromium, file: string) {
  const kernelsView = () => warpglass(['report', file, '--view', 'kernels']);
  await kernelsView(); // It fills the page cache.
  const [reported, drawn]: [number[], number[]] = [[], []];
  for (;;) {
    const tab = await openTab(chromium);
    await chromium.untilIdle();
    reported.push(await secondsOf(kernelsView));
    let pages = '';
    drawn.push(
      await secondsOf(async () => {
        pages = `${await view(file)}#/t/1/`;
        await tab.go(`${pages}timeline`);
        await tab.inPage(until, 'canvas[aria-busy=false]', '[aria-busy=true]');
      }),
    );
    if (drawn.length === ROUNDS) {
      const [ours, base] = [quantile(drawn, 0.5), quantile(reported, 0.5)];
      console.log(
        `first timeline drawn after ${ours.toFixed(2)} s: ${(ours / base).toFixed(1)} times the ` +
          `kernels view's ${base.toFixed(2)} s, as medians of ${ROUNDS}`,
      );
      return { tab, pages };
    }
    await tab.close();
    await stopWarpglass();
  }
}

async function measure(chromium: Chromium, file: string) {
  const { tab, pages } = await timeFirstTimeline(chromium, file);
  const rest = await secondsOf(() =>
    tab.inPage(until, 'canvas[aria-busy=false]', '[data-indexing]'),
  );
  console.log(`all tracks indexed ${rest.toFixed(1)} s later`);

  const times: number[] = [];
  for (const place of PLACES) times.push(...(await tab.inPage(zoomInAndOut, place)));
  const [median, slow] = [0.5, 0.95].map((share) => quantile(times, share).toFixed(0));
  console.log(
    `from a zoom to its full picture: median ${median} ms, ` +
      `95th percentile ${slow} ms, of ${times.length}`,
  );

  for (const [page, title] of [
    ['kernels', 'Launches'],
    ['api', 'Functions'],
  ] as const) {
    await tab.go(pages + page);
    await tab.inPage(until, `[aria-label=${title}] tbody tr`, '[aria-busy=true]');
  }

  // The largest renderer is the page's. Its resident memory counts Chromium's own code too.
  const mbOf = (pid: number, field: string) =>
    (Number(
      new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1],
    ) *
      1024) /
    1e6;
  const renderers = (await chromium.processes())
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
