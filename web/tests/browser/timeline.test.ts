import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { beforeAll, expect, test } from 'vitest';
import {
  boxOf,
  canvas,
  card,
  countPixels,
  details,
  drag,
  eventually,
  fact,
  find,
  matches,
  openTab,
  param,
  pointOn,
  settled,
} from './support/dashboard';
import { withChromium } from './support/fixtures';
import { writePytorchTrace } from './support/pytorch_trace';
import {
  demoProgram,
  sourceDir,
  startWarpglass,
  temporaryFolder,
  traceDemo,
  view,
  warpglass,
} from './support/warpglass';

/** As in src/timeline/url_state.ts. */
const SETTLE_MS = 250;

const open = withChromium();
let steps: string;
beforeAll(async () => {
  steps = `${await view(writePytorchTrace('steps.json', ['gemm', 'softmax']))}#/t/1/timeline`;
});

async function openSteps(query = ''): Promise<Page> {
  const { page } = await open(steps + query);
  await settled(page);
  return page;
}

const inView = (page: Page) => page.getByRole('status', { name: 'Time in view' });
const viewOf = (page: Page) => [Number(param(page, 'from')), Number(param(page, 'to'))] as const;

test('the demo: find 50 launches, click one, read its grid, follow the arrow to its call', async () => {
  const demo = await traceDemo();
  const { stdout } = await warpglass(['report', demo, '--view', 'launches', '--format', 'json']);
  const launch = (JSON.parse(stdout) as { name: string; grid_x: number }[])[0];
  if (!launch) throw new Error('The demo launched nothing.');
  const { page } = await open(await view(demo));
  await eventually(fact(page.locator('.stats'), 'Kernel launches')).toMatch(/^50\b/);

  await openTab(page, 'Kernels');
  await card(page, 'By name').getByRole('link', { name: 'Show on the timeline' }).click();
  await eventually(matches(page)).toBe('1 of 50');
  await eventually(details(page)).toContain(launch.name);
  await page.keyboard.press('f');
  await page.keyboard.press('Escape');
  await details(page).waitFor({ state: 'detached' });
  await settled(page);

  await page.mouse.click(...(await pointOn(page, 'stream', 0.5)));
  await eventually(fact(details(page), 'Grid')).toBe(`${launch.grid_x} × 1 × 1`);
  const correlation = await fact(details(page), 'Correlation').innerText();
  await details(page).getByRole('group', { name: 'Launched by' }).getByRole('button').click();
  await eventually(details(page).getByRole('heading', { level: 2 })).toBe('clEnqueueNDRangeKernel');
  expect(await fact(details(page), 'Correlation').innerText()).toBe(correlation);
  await page.keyboard.press(']');
  await eventually(details(page).getByRole('heading', { level: 2 })).toBe(launch.name);
});

test('an arrow is drawn from the call to the selected kernel', async () => {
  const page = await openSteps('?from=0&to=250000');
  // A process's heading lies between the two, and has nothing else that is dark.
  const between = await boxOf(page.locator('.lane.group').last());
  const arrow = () => countPixels(page, 'dark', between.y, between.y + between.height);
  expect(await arrow()).toBe(0);
  await page.mouse.click(...(await pointOn(page, 'stream', 0.6)));
  await eventually(details(page)).toContain('softmax');
  await expect.poll(arrow).toBeGreaterThan(10);
});

test('wheel, drag, keys and the overview move the view, down to single nanoseconds', async () => {
  const page = await openSteps();
  const whole = await inView(page).innerText();
  const middle = await pointOn(page, 'stream', 0.5);
  const moved = async (action: () => Promise<void>) => {
    const before = viewOf(page);
    await action();
    await expect.poll(() => viewOf(page)).not.toEqual(before);
    // A page's timers fire in order, so after this one the URL has the move's end, on any machine.
    await page.evaluate((ms) => new Promise((done) => setTimeout(done, ms)), SETTLE_MS);
    const [from, to] = viewOf(page);
    return { shift: Math.sign(from - before[0]), scale: (to - from) / (before[1] - before[0]) };
  };
  await page.mouse.move(...middle);
  await moved(() => page.mouse.wheel(0, -500));
  expect((await moved(() => drag(page, middle, 100))).shift).toBe(-1);
  expect((await moved(() => page.keyboard.press('d'))).shift).toBe(1);
  expect((await moved(() => page.keyboard.press('a'))).shift).toBe(-1);
  expect((await moved(() => page.keyboard.press('w'))).scale).toBeLessThan(1);
  expect((await moved(() => page.keyboard.press('s'))).scale).toBeGreaterThan(1);

  await page.keyboard.down('w');
  await eventually(inView(page)).toBe('8 ns');
  await page.keyboard.up('w');
  await page.keyboard.press('0');
  await eventually(inView(page)).toBe(whole);
  await expect.poll(() => param(page, 'to')).toBeNull();

  const strip = await boxOf(page.getByRole('img', { name: 'Overview' }));
  await moved(() => drag(page, [strip.x + strip.width / 4, strip.y + 10], strip.width / 4));
  expect(viewOf(page)[1] / viewOf(page)[0]).toBeCloseTo(2, 1);
});

test('hover tells of an event, and a dragged span gives its statistics', async () => {
  const page = await openSteps('?from=0&to=1000000');
  await page.mouse.move(...(await pointOn(page, 'stream', 0.05)));
  await eventually(page.getByRole('tooltip')).toMatch(/gemm\s+100\.00 µs/);

  const area = await boxOf(canvas(page));
  await drag(page, [area.x + 1, area.y + 10], 0.9 * area.width);
  const rows = page.getByRole('region', { name: 'Selected span' }).getByRole('row');
  await eventually(rows.filter({ hasText: 'gemm' })).toMatch(/gemm\s+2\s+200\.00 µs/);
  await eventually(rows.filter({ hasText: 'Stream 7' })).toMatch(/4\s+400\.00 µs\s+44\.\d%/);
});

test('keys alone search, and step along a row', async () => {
  const page = await openSteps();
  await page.keyboard.press('/');
  await page.keyboard.type('devicesync');
  await page.keyboard.press('Enter');
  await eventually(matches(page)).toBe('1 of 20');
  await page.keyboard.press('Escape');
  for (const key of 'npp') await page.keyboard.press(key);
  await eventually(matches(page)).toBe('20 of 20');
  await eventually(fact(details(page), 'Correlation')).toBe('60');
  await page.keyboard.press('ArrowLeft');
  await eventually(fact(details(page), 'Correlation')).toBe('59');
});

test('a link shows the same view, selection, pins and folds', async () => {
  const page = await openSteps();
  await find(page, 'cudaLaunchKernel');
  await page.getByRole('button', { name: 'Pin API calls' }).click();
  await page.getByRole('button', { name: 'GPU 0' }).click();
  await expect.poll(() => param(page, 'to')).not.toBeNull();
  const shown = async (one: Page) => [
    await inView(one).innerText(),
    await details(one).innerText(),
    await one.locator('.lane').allInnerTexts(),
  ];
  expect(await page.locator('.lane').first().innerText()).toContain('API calls');
  expect(await page.locator('.lane[data-kind=stream]').count()).toBe(0);

  const other = (await open(page.url())).page;
  await expect.poll(() => shown(other)).toEqual(await shown(page));
});

test('a GPU capture has counter tracks, counters for a launch, and a wall clock', async () => {
  const { page } = await open(
    `${await view(join(sourceDir, 'tests/counters/captures/sampled.wg'))}#/t/1/timeline`,
  );
  await settled(page);
  // Its GPU work is 26 ms of 1.6 s.
  await eventually(inView(page)).toMatch(/^27\.\d\d ms$/);
  await find(page, 'gather');
  await eventually(details(page)).toMatch(/DRAM read\s+2\.4\d TB\/s/);
  await page.keyboard.press('f');
  await settled(page);
  await page.mouse.move(...(await pointOn(page, 'series', 0.5)));
  await eventually(page.getByRole('tooltip')).toMatch(/SMs active\s+100%/);
  await page.getByRole('button', { name: 'Wall clock' }).click();
  await eventually(fact(details(page), 'Wall clock')).toMatch(/^\d\d:\d\d:\d\d\.\d{3}/);
});

test('lost data is marked on the axis, and a call that never returned says so', async () => {
  const url = await view(join(sourceDir, 'tests/store/fixtures/v1_hang.wg'));
  const { page } = await open(`${url}#/t/1/timeline?from=0`);
  await settled(page);
  const area = await boxOf(canvas(page));
  await page.mouse.move(area.x + area.width - 4, area.y + 20);
  await eventually(page.getByRole('tooltip')).toContain('not seen to finish');
  await find(page, 'cudaStreamSynchronize');
  await page.keyboard.press('p');
  await eventually(fact(details(page), 'Duration')).toBe('It never ended');
});

test('a trace that is being recorded grows on screen', async () => {
  const script = '"$0"; read -r _; "$0"; read -r _';
  const file = join(temporaryFolder(), 'live.wg');
  const run = startWarpglass([
    'trace',
    '--view',
    '--no-browser',
    '-o',
    file,
    '--',
    'sh',
    '-c',
    script,
    demoProgram,
  ]);
  const { page } = await open(`${await run.url()}#/t/1/timeline?q=vector_add&exact=1`);
  await eventually(matches(page)).toMatch(/^50 found/);
  await page.getByText('Live', { exact: true }).waitFor();
  const before = await inView(page).innerText();

  run.child.stdin.write('\n');
  await eventually(matches(page)).toMatch(/^100 found/);
  await eventually(inView(page)).not.toBe(before);
  await expect.poll(() => page.locator('.lane[data-kind=stream]').count()).toBe(2);
  await page.close();
  run.child.stdin.end();
});
