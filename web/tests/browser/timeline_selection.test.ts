/** The timeline's tooltip, clicks and keys lead to the event that the user means. */
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import {
  boxOf,
  canvas,
  details,
  eventually,
  fact,
  find,
  matches,
  openTab,
  param,
  pointOn,
  settled,
  card,
} from './support/dashboard';
import { firefoxPath } from './support/firefox';
import { withChromium } from './support/fixtures';
import { RowsTrace } from './support/rows_trace';
import { exportPage, view } from './support/warpglass';

const open = withChromium();
const EDITIONS = ['served', 'exported'];

async function openTimeline(trace: RowsTrace, query: string, how = 'served'): Promise<Page> {
  const url = await (how === 'served' ? view : exportPage)(trace.write());
  const { page } = await open(`${url}#/t/1/timeline?${query}`);
  await settled(page);
  return page;
}

const title = (page: Page) => details(page).getByRole('heading', { level: 2 });
const tooltip = (page: Page) => page.getByRole('tooltip');
const inView = (page: Page) => page.getByRole('status', { name: 'Time in view' });

async function press(page: Page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Kernels `k0`, `k1` and so on, each 5 µs long and 10 µs after the last. */
function evenKernels(count: number): RowsTrace {
  const trace = new RowsTrace(count * 10_000);
  for (let at = 0; at < count; at++) trace.kernel(`k${at}`, at * 10_000, at * 10_000 + 5000);
  return trace;
}

test.each(EDITIONS)('a folded stream that is %s tells of each kernel by itself', async (how) => {
  const trace = new RowsTrace(1_000_000)
    .kernel('first', 0, 400_000)
    .kernel('second', 300_000, 800_000)
    .kernel('third', 700_000, 1_000_000);
  const page = await openTimeline(trace, 'from=0&fold=stream.0.0.7', how);
  await page.getByRole('button', { name: 'Stream 7', expanded: false }).waitFor();
  for (const [share, name, duration] of [
    [0.1, 'first', '400.00 µs'],
    [0.6, 'second', '500.00 µs'],
    [0.9, 'third', '300.00 µs'],
  ] as const) {
    await page.mouse.move(...(await pointOn(page, 'stream', share)));
    await eventually(tooltip(page)).toContain(`${name}\n${duration}`);
    await page.mouse.click(...(await pointOn(page, 'stream', share)));
    await eventually(title(page)).toBe(name);
    expect(await fact(details(page), 'Duration').innerText()).toBe(duration);
  }
});

test.each(EDITIONS)(
  'zoomed out, a click on a page that is %s selects what the tooltip names',
  async (how) => {
    // A pixel holds some 20 kernels. Those of the second row overlap those of the first.
    const trace = new RowsTrace(20_000_000);
    for (let at = 0; at < 20_000; at++)
      trace.kernel(`k${at % 997}`, at * 1000, at * 1000 + 100 + ((at * 7919) % 1300));
    const page = await openTimeline(trace, 'from=0', how);
    for (const shares of [
      [0.13, 0.41, 0.77],
      [0.22, 0.58, 0.91],
    ]) {
      for (const share of shares) {
        const point = await pointOn(page, 'stream', share);
        await page.mouse.move(0, 0);
        await tooltip(page).waitFor({ state: 'detached' });
        await page.mouse.move(...point);
        await eventually(tooltip(page)).toContain('of which this is the longest');
        const named = (await tooltip(page).locator('strong').innerText()).trim();
        await page.mouse.click(...point);
        await eventually(title(page)).toBe(named);
      }
      await page.getByRole('button', { name: 'Stream 7' }).first().click();
      await settled(page);
    }
  },
);

test.each(EDITIONS)('events of no length at one time stay apart when %s', async (how) => {
  const trace = new RowsTrace(100_000).kernel('before', 0, 10_000).kernel('after', 90_000, 100_000);
  for (const [index, name] of ['a', 'b', 'b', 'c'].entries())
    trace.kernel(`empty ${name}`, 50_000, 50_000, { correlation: index + 1 });
  const page = await openTimeline(trace, 'from=0', how);
  await page.mouse.move(...(await pointOn(page, 'stream', 0.5)));
  await eventually(tooltip(page)).toContain('One of 4 events at this instant');
  const named = (await tooltip(page).locator('strong').innerText()).trim();
  await page.mouse.click(...(await pointOn(page, 'stream', 0.5)));
  await eventually(title(page)).toBe(named);

  await find(page, 'before');
  const visited: string[] = [];
  const correlations: string[] = [];
  for (let nth = 0; nth < 4; nth++) {
    await press(page, 'ArrowRight');
    await expect
      .poll(() => [param(page, 'at'), Number(param(page, 'nth'))])
      .toEqual(['50000', nth]);
    await settled(page);
    visited.push(await title(page).innerText());
    correlations.push(...(await fact(details(page), 'Correlation').allInnerTexts()));
  }
  expect(visited.sort()).toEqual(['empty a', 'empty b', 'empty b', 'empty c']);
  expect(correlations.sort()).toEqual(how === 'served' ? ['1', '2', '3', '4'] : []);
  await press(page, 'ArrowRight');
  await eventually(title(page)).toBe('after');

  for (const name of ['empty a', 'empty c']) {
    await page.getByRole('searchbox').fill(name);
    await press(page, 'Enter');
    await eventually(title(page)).toBe(name);
  }
});

test('a row of a table leads to its own event among those at one time', async () => {
  const trace = new RowsTrace(100_000);
  for (const correlation of [1, 2])
    trace.kernel('twin', 0, 50_000, { correlation, stream: correlation });
  for (const name of ['one', 'two'])
    trace.add('marks', { name, time_ns: 70_000, process: 0, thread: 1 });
  const page = await openTimeline(trace, '');
  await openTab(page, 'Kernels');
  const launch = card(page, 'Launches').locator('tbody tr', {
    has: page.getByRole('cell', { name: '2', exact: true }),
  });
  await launch.getByRole('link').click();
  await eventually(fact(details(page), 'Stream')).toBe('2');
  for (const name of ['one', 'two']) {
    await openTab(page, 'Ranges');
    await card(page, 'Marks').getByRole('row', { name }).getByRole('link').click();
    await eventually(title(page)).toBe(name);
  }
});

test('a graph launch lists all its kernels, and the way back leads to the one that was left', async () => {
  const trace = new RowsTrace(5_000_000).call('cudaGraphLaunch', 0, 9000, { correlation: 1 });
  for (let at = 1; at <= 421; at++) {
    const launched = { correlation: 1, call_start_ns: 0, thread: 1, graph: 1 };
    trace.kernel(`node ${at};`, at * 10_000, at * 10_000 + 5000, launched);
  }
  const page = await openTimeline(trace, 'from=0');
  await find(page, 'node 300;');
  await press(page, '[');
  await eventually(title(page)).toBe('cudaGraphLaunch');
  await press(page, ']');
  await eventually(title(page)).toBe('node 300;');

  await details(page).getByRole('group', { name: 'Launched by' }).getByRole('button').click();
  const launched = details(page).getByRole('group', { name: 'Launched', exact: true });
  const names = () => launched.locator('.event-links .grow').allInnerTexts();
  for (let first = 1; first <= 421; first += 100) {
    const count = Math.min(100, 422 - first);
    await expect
      .poll(names)
      .toEqual(Array.from({ length: count }, (_, at) => `node ${first + at};`));
    expect(await launched.innerText()).toContain(`${first}–${first + count - 1} of 421`);
    if (count === 100) await launched.getByRole('button', { name: 'Next rows' }).click();
  }
  await press(page, 'f');
  await eventually(inView(page)).toBe('15.00 µs');
  await press(page, 'f');
  await eventually(inView(page)).toBe('5.00 ms');
  await launched.getByRole('button', { name: 'node 421;' }).click();
  await eventually(title(page)).toBe('node 421;');
});

test.each(EDITIONS)('a page that is %s finds names as the screen shows them', async (how) => {
  const add =
    'void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<c10::BFloat16> >(int, char*)';
  const trace = new RowsTrace(3_000_000);
  for (const [index, name] of [add, 'Équipe'].entries()) {
    const [correlation, at] = [index + 1, index * 2_000_000];
    trace.call('cudaLaunchKernel', at, at + 5000, { correlation });
    trace.kernel(name, at + 8000, at + 500_000, { correlation, call_start_ns: at, thread: 1 });
  }
  const series = { name: 'dram__bytes_read.sum', source: 'counters', device: 0 };
  trace.add('samples', { ...series, time_ns: 0, value: 1 });
  const page = await openTimeline(trace, 'from=0&fold=d0.counters', how);
  for (const [typed, shown] of [
    ['CUDAFunctor_add<BFloat16>', 'vectorized_elementwise_kernel<4, CUDAFunctor_add<BFloat16>>'],
    ['  équipe ', 'Équipe'],
    ['Host code', 'Host code'],
  ] as const) {
    await page.getByRole('searchbox').fill(typed);
    await press(page, 'Enter');
    await eventually(title(page)).toBe(shown);
  }
  await page.getByRole('searchbox').fill('dram read');
  await eventually(matches(page)).toBe('1 track found');
  await press(page, 'Enter');
  await page.locator('.lane', { hasText: 'DRAM read' }).waitFor();
});

test.each(EDITIONS)('N and P go on from where the view is, when %s', async (how) => {
  const page = await openTimeline(evenKernels(100), 'q=k&from=200000&to=300000', how);
  const show = async (from: number) => {
    await page.evaluate((from) => {
      const [path, rest] = location.hash.split('?');
      const query = new URLSearchParams(rest);
      query.set('from', String(from));
      query.set('to', String(from + 95_000));
      location.hash = `${path}?${query}`;
    }, from);
    await settled(page);
  };
  await press(page, 'n', 'n');
  await eventually(title(page)).toBe('k21');
  await show(700_000);
  await press(page, 'n');
  await eventually(title(page)).toBe('k70');
  await show(400_000);
  await press(page, 'p');
  await eventually(title(page)).toBe('k49');
  await page.mouse.click(...(await pointOn(page, 'stream', 32_500 / 95_000)));
  await eventually(title(page)).toBe('k43');
  await press(page, 'n');
  await eventually(title(page)).toBe('k44');
  expect(await matches(page).innerText()).toBe('45 of 100');
});

test('keys that are pressed before the server has answered all count', async () => {
  const page = await openTimeline(evenKernels(20), 'from=0');
  await find(page, 'k3');
  let answer = () => {};
  const held = new Promise<void>((done) => (answer = done));
  await page.route(/\/event\?/, (route) => held.then(() => route.continue()));
  await press(page, ...Array<string>(7).fill('ArrowRight'), 'ArrowLeft');
  answer();
  await eventually(title(page)).toBe('k9');
});

test('a double click zooms, also where its first click opens the panel', async ({ skip }) => {
  skip(!!firefoxPath, 'Playwright cannot double-click in Firefox');
  const trace = new RowsTrace(1_000_000);
  for (let stream = 0; stream < 30; stream++)
    trace.kernel(`k${stream}`, 470_000, 530_000, { stream });
  const page = await openTimeline(trace, 'from=0');
  const lane = page.locator('.lane[data-kind=stream]', { hasText: 'Stream 18' });
  const [area, { y }] = [await boxOf(canvas(page)), await boxOf(lane)];
  await page.mouse.dblclick(area.x + area.width / 2, y + 12, { delay: 40 });
  await eventually(inView(page)).toBe('100.00 µs');
  await eventually(title(page)).toBe('k18');
  expect((await boxOf(details(page))).y).toBeLessThan(y);
});

test('closing the legend keeps the selection', async () => {
  const page = await openTimeline(evenKernels(2), 'from=0');
  await find(page, 'k1');
  const empty = await pointOn(page, 'stream', 0.35);
  for (const close of [() => press(page, 'Escape'), () => page.mouse.click(...empty)]) {
    await page.getByRole('button', { name: 'Legend' }).click();
    await page.locator('.legend').waitFor();
    await close();
    await page.locator('.legend').waitFor({ state: 'detached' });
    await settled(page);
    expect(await title(page).allInnerTexts()).toEqual(['k1']);
  }
  await press(page, 'Escape');
  await details(page).waitFor({ state: 'detached' });
});

test('headings, tooltips and the panel name the rank', async () => {
  const trace = new RowsTrace(100_000, [4, 5, 6])
    .kernel('alone', 0, 100_000)
    .kernel('shared a', 0, 100_000, { device: 1, process: 1 })
    .kernel('shared b', 0, 100_000, { device: 1, process: 2 })
    .call('cudaFree', 0, 100_000, { process: 1 });
  const page = await openTimeline(trace, 'from=0');
  expect(await page.locator('.lane.group .lane-title').allInnerTexts()).toEqual([
    'GPU 0 (rank 4)',
    'GPU 1 (ranks 5, 6)',
    'Rank 5: python',
  ]);
  expect(await page.locator('.lane[data-kind=stream] .lane-detail').allInnerTexts()).toEqual([
    '',
    'rank 5, pid 101',
    'rank 6, pid 102',
  ]);
  await page.mouse.move(...(await pointOn(page, 'stream', 0.5)));
  await eventually(tooltip(page)).toContain('GPU 0 (rank 4) · Stream 7');
  await find(page, 'shared b');
  await eventually(fact(details(page), 'Rank')).toBe('6');
});
