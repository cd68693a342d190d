/** Spans and filters on their way from page to page, and what pages say under them. */
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import {
  card,
  details,
  eventually,
  fact,
  firstCells,
  openTab,
  param,
  settled,
} from './support/dashboard';
import { rowsOnScreen, show } from './support/figures';
import { withChromium } from './support/fixtures';
import { writeRanksTrace } from './support/ranks_trace';
import { fixture, sourceDir, view } from './support/warpglass';

const open = withChromium();
const main = (page: Page) => page.getByRole('main');
const column = async (page: Page, title: string, heading: string) =>
  (await rowsOnScreen(card(page, title))).map((row) => row[heading]);
const launches = (page: Page, count: number) =>
  page.getByRole('group', { name: new RegExp(`^Durations of ${count} launch`) }).waitFor();

test('a span inside one step has its own cost, and no steps or warm-up', async () => {
  const url = await view(fixture('explain/captures/train.wg'));
  const { page } = await open(`${url}#/t/1/timeline?span=14800000000,14850000000&go=1`);
  await page.getByRole('link', { name: 'Analyse this span' }).click();
  const verdict = page.locator('.verdict');
  await eventually(verdict).toMatch(/^This span is GPU-bound: in its 50\.00\sms, .* 98%/);
  expect(await verdict.innerText()).not.toMatch(/step|warm/);
  await eventually(fact(page.locator('.stats'), 'Cost of profiling')).toMatch(
    /^7\.\d\d ms\s+about 14\.\d% of the span$/,
  );
  await openTab(page, 'Ranges');
  expect(await firstCells(card(page, 'Steps'))).toEqual(['3']);
});

test('a kernel has one share, and shares say what they are of', async () => {
  const { page } = await open(await view(fixture('inspect/captures/faults.wg')));
  await eventually(page.locator('.verdict')).toContain('and 47% of all kernel time in the run');
  await eventually(card(page, 'Kernels')).toMatch(/gather\s+10\s+17\.63 ms\s+47\.2%/);
  await eventually(fact(page.locator('.stats'), 'GPU busy')).toMatch(/^2\.3%\s+of the run/);
});

test('a span that cuts a kernel is the filter of every tab, and counts the kernel whole', async () => {
  const url = await view(await writeRanksTrace());
  const { page } = await open(`${url}#/t/1/timeline?span=50000,60000&go=1`);
  const panel = page.getByRole('region', { name: 'Selected span' });
  await expect
    .poll(async () => (await rowsOnScreen(panel))[0])
    .toMatchObject({ Count: '2', Total: '200.00 µs', 'In the span': '20.00 µs', Min: '100.00 µs' });
  await openTab(page, 'Kernels');
  expect(await rowsOnScreen(card(page, 'By name'))).toMatchObject([
    { Name: 'gemm', Calls: '2', Total: '200.00 µs' },
  ]);

  await page.getByLabel('Filter by device').selectOption('GPU 1 (rank 3): Test GPU');
  await openTab(page, 'Timeline');
  await page.reload();
  await panel.waitFor();
  await page.getByText('Not filtered', { exact: true }).waitFor();
  await openTab(page, 'Kernels');
  expect(await column(page, 'By name', 'Calls')).toEqual(['1']);

  await page.getByTitle('Remove this filter').click();
  await openTab(page, 'Timeline');
  expect(param(page, 'span')).toBeNull();
  await openTab(page, 'Kernels');
  expect(await column(page, 'By name', 'Calls')).toEqual(['49', '12']);
});

test('one GPU’s summary has its idle time alone, and ranks are named', async () => {
  const { page } = await open(await view(await writeRanksTrace()));
  await card(page, 'Idle time').waitFor();
  expect(new Set(await column(page, 'Idle time', 'Rank'))).toEqual(new Set(['2', '3']));
  await eventually(fact(card(page, 'The run'), 'GPU 1')).toMatch(/^Test GPU, rank 3: busy/);
  await page.getByLabel('Filter by device').selectOption('GPU 1 (rank 3): Test GPU');
  await eventually(page.locator('.verdict')).toContain('the GPU was');
  expect(new Set(await column(page, 'Idle time', 'Device'))).toEqual(new Set(['1']));

  await show(page, 'devices');
  for (const title of ['GPUs', 'Streams', 'Queues', 'Overlap', 'Processes'])
    expect(await column(page, title, 'Rank'), title).toEqual(['2', '3']);
  await page.getByLabel('Filter by process').selectOption('Rank 3');
  await openTab(page, 'Ranges');
  expect(new Set(await column(page, 'Steps', 'Rank'))).toEqual(new Set(['3']));
  await openTab(page, 'Kernels');
  expect(new Set(await column(page, 'Launches', 'Rank'))).toEqual(new Set(['3']));
});

test('every link to a page keeps the filters', async () => {
  const url = await view(await writeRanksTrace(), await writeRanksTrace('before.wg', 140));
  const { page } = await open(`${url}#/t/1/sql`);
  const filters = { from_ns: 1000, to_ns: 8_000_000, rank: 3, device: 1 };
  for (const path of ['summary', 'kernels', 'ranges', 'api', 'devices', 'compare']) {
    await show(page, path, { ...filters, before: 2, over: 'run' });
    const links = await page
      .locator('a[href^="#/t/"]')
      .evaluateAll((all) => all.map((link) => link.getAttribute('href') ?? ''));
    for (const link of links) {
      const own = new URLSearchParams(link.split('?')[1]);
      const kept = Object.fromEntries(new URLSearchParams(own.get('filters') ?? own));
      expect(kept, link).toMatchObject({ rank: '3', device: '1' });
      // A span that a link selects on the timeline is the filter by time from then on.
      if (!own.has('span')) expect(kept, link).toMatchObject({ from_ns: '1000', to_ns: '8000000' });
    }
  }
  await page.getByRole('link', { name: 'Swap' }).click();
  await page.getByRole('button', { name: 'Whole runs', pressed: true }).waitFor();
  expect([page.url().includes('#/t/2/'), param(page, 'before'), param(page, 'rank')]).toEqual([
    true,
    '1',
    '3',
  ]);
});

test('a range’s link and a row by range lead to their own launches', async () => {
  const { page } = await open(`${await view(await writeRanksTrace())}#/t/1/ranges?rank=2`);
  const row = (title: string, text: string | RegExp) =>
    card(page, title).getByRole('row').filter({ hasText: text });
  await row('Ranges', 'a*b').getByRole('link', { name: 'Kernels' }).click();
  await launches(page, 12);
  expect(await column(page, 'By name', 'Calls')).toEqual(['12']);

  await show(page, 'kernels', { by: 'kernels-by-range' });
  for (const [range, count] of [
    [/^a plus bgemm/, 48],
    [/^a\*bgemm/, 24],
    [/^–gemm/, 2],
  ] as const) {
    await row('By range', range).getByRole('cell').first().click();
    await launches(page, count);
    await expect.poll(async () => (await firstCells(card(page, 'Launches'))).length).toBe(count);
    expect(await card(page, 'By range').locator('tr[aria-current=true]').count()).toBe(1);
  }

  await page.getByLabel('Filter by process').selectOption('Rank 3');
  await settled(page);
  await row('By range', /^a plus bgemm/)
    .getByRole('cell')
    .first()
    .click();
  await launches(page, 24);
  await settled(page);
  const [start] = await firstCells(card(page, 'Launches'));
  await row('By range', /^a plus bgemm/)
    .getByRole('link')
    .click();
  await eventually(fact(details(page), 'Start')).toBe(start);
});

test('a kernel that was not measured does not lead to another’s figures', async () => {
  const captures = ['roofline.wg', 'inspected.wg'].map((name) =>
    join(sourceDir, 'web/tests/browser/captures', name),
  );
  const { page } = await open(`${await view(...captures)}#/t/1/counters?kernel=other`);
  await page.getByRole('heading', { name: 'other was not measured' }).waitFor();
  expect(await main(page).locator('table').count()).toBe(0);
  await page.getByRole('button', { name: 'Show the others' }).click();
  await card(page, 'Metrics').waitFor();

  await show(page, '/t/2/source', { kernel: 'other' });
  await page.getByRole('heading', { name: 'other was not inspected' }).waitFor();
  expect(await page.getByRole('listbox').count()).toBe(0);
});

test('a page that a filter leaves empty says that, and not that nothing was recorded', async () => {
  const url = await view(
    fixture('counters/captures/sampled.wg'),
    fixture('explain/captures/train.wg'),
  );
  const { page } = await open(`${url}#/t/1/sql`);
  const pages = ['summary', 'kernels', 'operators', 'api', 'memory', 'devices', 'counters'];
  const cases: [string, Record<string, string>][] = [
    ...pages.map((name): [string, Record<string, string>] => [`/t/1/${name}`, {}]),
    ...['graph', 'functions', 'tree'].map((as): [string, Record<string, string>] => [
      '/t/2/flame',
      { as },
    ]),
  ];
  for (const [path, own] of cases) {
    await show(page, path, { ...own, from_ns: 1, to_ns: 2 });
    await eventually(main(page)).toMatch(/pass(es)? the filter/);
    expect(await main(page).innerText(), path).not.toMatch(
      /(was|were) (recorded|seen)|There were no|No kernel has|trace (holds|has) no/,
    );
  }
  await page.getByRole('button', { name: 'Remove the filters' }).click();
  await settled(page);
  await card(page, 'GPU time by caller').waitFor();
});
