/**
 * How soon the pages answer for a made-up job of 1,024 ranks.
 *
 *     npm run bench:ranks -- [STEPS]
 *
 * Each round has a new server and an empty cache. A time ends when nothing has been loading for six
 * frames, which adds about 0.1 s.
 */
import type { Page } from 'playwright-core';
import { queryString } from '../src/app/route';
import { launchChromium, openWatched } from '../tests/browser/support/chromium';
import { openTab, settled } from '../tests/browser/support/tabs';
import { GRADIENTS_KERNEL, writeLargeJob } from '../tests/browser/support/parallel_job';
import {
  cleanUp,
  startWarpglass,
  stopWarpglass,
  temporaryFolder,
} from '../tests/browser/support/warpglass';

const ROUNDS = 3;
const SCROLLS = 40;

/** Runs in the page. Jumps through all the tracks, and returns the milliseconds to each picture. */
async function scrollThrough(jumps: number): Promise<number[]> {
  const [tracks, canvas] = ['.tracks', '.tracks canvas'].map((one) => document.querySelector(one));
  if (!tracks || !canvas) throw new Error('There is no timeline.');
  const times = [];
  for (let jump = 0; jump < jumps; jump++) {
    const began = performance.now();
    tracks.scrollTop = (jump / jumps) * tracks.scrollHeight;
    await new Promise(requestAnimationFrame);
    do await new Promise(requestAnimationFrame);
    while (canvas.getAttribute('aria-busy') === 'true');
    times.push(performance.now() - began);
  }
  return times;
}

const map = (page: Page) => page.getByRole('application', { name: /^Map of/ });
const actions: Record<string, (page: Page) => Promise<unknown>> = {
  'open the Ranks page': (page) => map(page).waitFor(),
  'change the measure': (page) => page.locator('.segmented').getByText('Computed').click(),
  'go from a cell to the timeline': (page) => map(page).click({ position: { x: 600, y: 532 } }),
  'select a collective of 256 ranks': async (page) => {
    await page.goto(page.url().replace(/\?.*/, queryString(GRADIENTS_KERNEL)));
    await page.getByText('on 256 ranks').waitFor();
  },
  'go to another of its ranks': async (page) => {
    await page
      .getByRole('button', { name: /^Rank.*waited/ })
      .first()
      .click();
    await page.getByText('This rank waited').waitFor();
  },
};

const times = new Map<string, number[]>();
const note = (name: string, ...ms: number[]) =>
  times.set(name, [...(times.get(name) ?? []), ...ms]);
async function time(name: string, page: Page, action: (page: Page) => Promise<unknown>) {
  const began = performance.now();
  await action(page);
  await settled(page);
  note(name, performance.now() - began);
}

const browser = await launchChromium();
try {
  const file = await writeLargeJob(Number(process.argv[2] ?? 10));
  for (let round = 0; round < ROUNDS; round++) {
    const cache = { WARPGLASS_CACHE_DIR: temporaryFolder() };
    const url = await startWarpglass(['view', '--no-browser', file], cache).url();
    const { page } = await openWatched(browser, `${url}#/t/1/ranks`);
    for (const [name, action] of Object.entries(actions)) await time(name, page, action);
    note('scroll to other ranks', ...(await page.evaluate(scrollThrough, SCROLLS)));
    await time('open the summary, with its advice', page, () => openTab(page, 'Summary'));
    await page.close();
    await stopWarpglass();
  }
  for (const [name, ms] of times) {
    ms.sort((a, b) => a - b);
    const [median, most] = [ms[ms.length >> 1], ms.at(-1)].map((one) => one?.toFixed(0));
    console.log(`${name}: median ${median} ms, at most ${most} ms, of ${ms.length}`);
  }
} finally {
  await browser.close();
  await cleanUp();
}
