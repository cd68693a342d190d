/** A distributed job: the map of ranks, the arrows of a collective, and a hang. */
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { formatDuration } from '../../src/text/format';
import {
  boxOf,
  canvas,
  card,
  countPixels,
  details,
  eventually,
  fact,
  find,
  firstCells,
  matches,
  openTab,
  param,
  settled,
} from './support/dashboard';
import { printed, show, type Printed } from './support/figures';
import { withChromium } from './support/fixtures';
import { Opened } from './support/opened';
import { GRADIENTS_KERNEL, writeLargeJob } from './support/parallel_job';
import { RowsTrace } from './support/rows_trace';
import { exportPage, fixture, view } from './support/warpglass';

const open = withChromium();
const capture = (name: string) => fixture(`ranks/captures/${name}.wg`);
const map = (page: Page) => page.getByRole('application', { name: /^Map of/ });
const sides = (page: Page) => details(page).getByRole('button', { name: /^Rank \d/ });
const lane = (page: Page, text: string) => page.locator('.lane').filter({ hasText: text }).first();

test('the map and its tables have the figures of the terminal, and a cell leads to its step', async () => {
  const trace = await Opened.of(open, capture('ddp-sleep'));
  const { page, file } = trace;
  await trace.views(['ranks'], {});
  await trace.views(['ranks'], { rank: 0 });
  expect(await map(page).getAttribute('aria-label')).toBe('Map of 1 rank by steps');

  await show(page, 'ranks');
  // The keys start at the straggler.
  for (const key of ['ArrowRight', 'ArrowRight', 'ArrowRight', 'ArrowUp'])
    await map(page).press(key);
  const cells = await printed(['report', file, '--view', 'rank-steps']);
  const cell = cells.find(({ rank, step }) => rank === 0 && step === 3);
  const tip = page.getByRole('tooltip');
  await eventually(tip).toContain('Rank 0 · Step 3');
  expect(await tip.innerText()).toContain(`Waited\n${formatDuration(Number(cell?.wait_ns))}`);

  await map(page).press('Enter');
  await page.getByRole('region', { name: 'Selected span' }).waitFor();
  const [from = 0, to = 0] = (param(page, 'span') ?? '').split(',').map(Number);
  expect(to - from).toBe(Number(cell?.end_ns) - Number(cell?.start_ns));
  await lane(page, 'rank 0, pid').waitFor();

  // That is torchrun itself.
  await show(page, 'ranks', { process: 0 });
  await eventually(card(page, 'Ranks by steps')).toContain('No ranks pass the filters');
});

test('each operation lists all its ranks, also those that ran at another time', async () => {
  const file = capture('groups');
  const { overview } = await printed<{ overview: Printed }>(['report', file]);
  const calls = await printed(['report', file, '--view', 'collective-calls']);
  const { page } = await open(await view(file));
  await settled(page);
  for (const name of ['AllReduce', 'AllGather', 'Broadcast', 'Send']) {
    const own = calls.find((call) => call.name === name);
    const all = calls.filter((call) => call.collective === own?.collective);
    expect(all.length, name).toBeGreaterThan(1);
    const start = Number(own?.start_ns) - Number(overview.start_ns);
    await show(page, 'timeline', { kind: 'kernel', start, go: 1 });
    const listed = (await sides(page).allInnerTexts()).map((text) => /\d+/.exec(text)?.[0]);
    expect(listed.sort(), name).toEqual(all.map(({ rank }) => String(rank)).sort());
  }
});

test('arrows lead from the last rank to the one that waited, and names stay text', async () => {
  const [name, host] = ['nccl_&amp;\x1b[31m', '<img src=x onerror=alert(1)>'];
  const shownName = 'nccl_&amp;\\x1b[31m';
  const trace = new RowsTrace(10_000_000, []);
  for (const rank of [0, 1])
    trace.add('processes', { process: rank, rank, host }).add('devices', { device: rank });
  for (let at = 0; at < 10_000_000; at += 1_000_000) {
    trace.kernel('gemm', at, at + 100_000).kernel(name, at + 100_000, at + 900_000);
    const late = { process: 1, device: 1 };
    trace.kernel('gemm', at, at + 700_000, late).kernel(name, at + 700_000, at + 900_000, late);
  }
  const { page } = await open(`${await view(trace.write())}#/t/1/ranks`);
  await settled(page);
  expect(await firstCells(card(page, 'Collectives'))).toEqual([shownName]);
  expect(await card(page, 'Ranks').innerText()).toContain(host);

  /** In the heading between the two streams, which only an arrow crosses. */
  const redPixels = async () => {
    const { y } = await boxOf(lane(page, 'GPU 1'));
    return countPixels(page, 'red', y + 5, y + 25);
  };
  await show(page, 'timeline', { kind: 'kernel', start: 3_100_000, go: 1 });
  expect(await sides(page).allInnerTexts()).toEqual([
    'Rank 1\ncame last',
    `Rank 0\nwaited ${formatDuration(600_000)}`,
  ]);
  expect(await details(page).getByText('on 2 ranks').innerText()).toContain(shownName);
  await expect.poll(redPixels).toBeGreaterThan(10);

  await sides(page).first().click();
  await eventually(fact(details(page), 'Rank')).toBe('1');
  await eventually(details(page)).toContain('This rank did not wait');
  await canvas(page).press('ArrowLeft');
  await eventually(details(page).getByRole('heading', { level: 2 })).toBe('gemm');
  await expect.poll(redPixels).toBe(0);
});

test('at 1,024 ranks, the advice, the map and the timeline all lead to the slow one', async () => {
  const { page } = await open(await view(await writeLargeJob(4)));
  await eventually(page.locator('.verdict')).toContain('rank 1021 is late');
  expect(await page.locator('.stats').innerText()).toMatch(/on 128 hosts.*mean of 1,024/s);
  await page.getByRole('link', { name: 'Show the ranks' }).first().click();
  await settled(page);
  expect((await firstCells(card(page, 'Ranks')))[0]).toBe('1021');

  await map(page).press('ArrowDown');
  await eventually(page.getByRole('tooltip')).toContain('Rank 1021 · Step 1');
  const { x, y, width, height } = await boxOf(page.locator('.cell-cursor'));
  await page.mouse.click(x + 1.5 * width, y + height / 2);
  await lane(page, 'GPU 1021 (rank 1021)').waitFor();
  expect(await page.locator('.lane').count()).toBeLessThan(50);

  await page.getByRole('searchbox').fill('rank 700');
  await eventually(matches(page)).toMatch(/^\d+ tracks found/);
  await page.keyboard.press('Enter');
  await lane(page, 'GPU 700 (rank 700)').waitFor();

  await show(page, 'timeline', GRADIENTS_KERNEL);
  await eventually(details(page)).toContain('on 256 ranks');
  expect(await sides(page).count()).toBe(7);
  expect(await details(page).innerText()).toContain('And 249 more ranks');
  await page.getByRole('button', { name: 'Collapse all groups' }).click();
  await lane(page, 'GPU 1018 (rank 1018)').waitFor();
});

test('the summary of a hang opens with it', async () => {
  const { page } = await open(await view(capture('ddp-stuck')));
  await settled(page);
  const first = page.locator('.page :is(.notice, .card, .stats)').first();
  expect(await first.innerText()).toMatch(/^The job hung: AllReduce.*Rank 1 never entered it/s);
});

test('an exported file has no arrows between ranks, and asks for none', async () => {
  const { page } = await open(await exportPage(capture('groups')));
  await openTab(page, 'Timeline');
  await find(page, 'ncclDevKernel_AllGather');
  await eventually(details(page)).toContain('An exported page has only names and times');
  expect(await details(page).innerText()).not.toContain('Collective');
});
