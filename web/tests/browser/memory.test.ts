import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { boxOf, card, eventually, fact, param, settled } from './support/dashboard';
import { rowsOnScreen, show } from './support/figures';
import { withChromium } from './support/fixtures';
import { writeMemoryTrace } from './support/memory_trace';
import { RowsTrace } from './support/rows_trace';
import { exportPage, fixture, view } from './support/warpglass';

const open = withChromium();
const chart = (page: Page) => page.getByRole('application', { name: /^Memory of GPU/ });
const moment = (page: Page) => eventually(page.getByRole('heading', { name: /^Live on/ }));
const gpus = (page: Page) => page.getByRole('group', { name: 'GPUs' }).getByRole('button');
const sizes = (page: Page, title = 'By line') =>
  expect.poll(async () => (await rowsOnScreen(card(page, title))).map((row) => row.Bytes));

async function pointAt(page: Page, share: number): Promise<[number, number]> {
  const { x, y, width, height } = await boxOf(page.locator('.plot-area'));
  return [x + share * width, y + height / 2];
}

test('the summary opens with the failure, and leads to what was live then', async () => {
  const { page } = await open(await view(writeMemoryTrace({ fails: 0 })));
  const failure = page.locator('.page-head + *');
  await eventually(fact(failure, 'Out of memory')).toContain('could not get 512.00 MiB on GPU 0');
  const advice = card(page, 'What to change');
  await eventually(advice.locator('.advice').first()).toMatch(/^64\.00 MiB\s+of memory a step/);
  expect(await advice.innerText()).not.toContain('By the time that it should save');
  const link = { name: 'Show the memory' };
  expect(await advice.getByRole('link', link).first().getAttribute('href')).toMatch(
    /memory\?gpu=0$/,
  );

  await failure.getByRole('link', link).click();
  await moment(page).toMatch(/^Live on GPU 0 when its memory ran out, at 0\.011\s800/);
  await sizes(page).toEqual(['768.00 MiB']);
  await eventually(card(page, 'GPU 0')).toContain('At most 868.00 MiB in use, of 1.00 GiB');
  await eventually(page.getByRole('list', { name: 'Legend' })).toMatch(/Capacity\s+Failed alloc/);
  expect(await chart(page).locator('.failure, .capacity').count()).toBe(2);
  expect(await page.getByRole('main').innerText()).not.toContain('--memory');
});

test('a job that was killed as it grew is shown at its end', async () => {
  const capture = fixture('memory/captures/leak_killed.wg');
  const { page } = await open(`${await view(capture)}#/t/1/memory`);
  await moment(page).toContain('when the job was killed');
  await sizes(page).toContain('14.65 GiB');
  await page.mouse.click(...(await pointAt(page, 0.5)));
  await page.getByRole('button', { name: 'Back to the end' }).waitFor();
});

test('a click chooses a moment, which the URL keeps until the way back is taken', async () => {
  const { page } = await open(`${await view(writeMemoryTrace())}#/t/1/memory`);
  await moment(page).toContain('at its peak');
  await sizes(page).toEqual(['768.00 MiB', '100.00 MiB']);

  // In the third step, while both lines hold their tensors.
  const point = await pointAt(page, 0.202);
  await page.mouse.move(...point);
  await eventually(page.getByRole('tooltip')).toMatch(/In use\s+292\.00 MiB/);
  await page.mouse.click(...point);
  await sizes(page).toEqual(['192.00 MiB', '100.00 MiB']);
  expect(param(page, 'at')).toBe('2320000');
  await page.reload();
  await moment(page).toMatch(/^Live on GPU 0 at 0\.002\s320\s000 s/);
  await sizes(page, 'By module').toEqual(['192.00 MiB', '100.00 MiB']);

  await page.getByRole('button', { name: 'Back to the peak' }).click();
  await sizes(page).toEqual(['768.00 MiB', '100.00 MiB']);
  expect(param(page, 'at')).toBeNull();

  // A moment outside the filter's span gives way to the span's own peak.
  await show(page, 'memory', { at: 9_000_000, from_ns: 0, to_ns: 1_900_000 });
  await moment(page).toContain('at its peak');
  await sizes(page).toEqual(['128.00 MiB', '100.00 MiB']);
});

test('the keyboard reaches every moment', async () => {
  const { page } = await open(`${await view(writeMemoryTrace())}#/t/1/memory`);
  for (const key of ['Home', 'ArrowRight']) await chart(page).press(key);
  await eventually(page.getByRole('tooltip')).toMatch(/In use\s+164\.00 MiB/);
  await chart(page).press('Enter');
  await sizes(page).toEqual(['100.00 MiB', '64.00 MiB']);
  await chart(page).press('Escape');
  await moment(page).toContain('at its peak');
});

test('of many GPUs, the one that ran out is open, and the others are a click away', async () => {
  const { page } = await open(
    `${await view(writeMemoryTrace({ gpus: 20, fails: 2 }))}#/t/1/memory`,
  );
  await moment(page).toContain('GPU 2 when its memory ran out');
  expect(await gpus(page).count()).toBe(16);
  await eventually(gpus(page).first()).toMatch(/GPU 2\s+Out of memory/);
  await page.getByRole('button', { name: 'Show more GPUs' }).click();
  await gpus(page).nth(3).click();
  await moment(page).toContain('GPU 3 at its peak');
  await sizes(page).toEqual(['768.00 MiB', '103.00 MiB']);

  await show(page, 'memory', { gpu: 3, at: 400_000, device: 5 });
  await moment(page).toContain('GPU 5 at its peak');
  await sizes(page).toEqual(['768.00 MiB', '105.00 MiB']);
});

test('an exported page says that it has no other moment', async () => {
  const { page } = await open(`${await exportPage(writeMemoryTrace({ gpus: 2 }))}#/t/1/memory`);
  await sizes(page).toEqual(['768.00 MiB', '101.00 MiB']);
  await page.mouse.click(...(await pointAt(page, 0.2)));
  await page.getByText('holds only what was live at the peak').waitFor();
  await moment(page).toContain('GPU 1 at its peak');
  await gpus(page).first().click();
  await sizes(page).toEqual(['768.00 MiB', '100.00 MiB']);
});

test.each(['served', 'exported'])(
  'names of files and modules stay text, in a page that is %s',
  async (how) => {
    const [file, module] = ['a<img src=x onerror=alert(1)>\x1b.py', '<img src=y>\u202e<!--'];
    const urlOf = how === 'served' ? view : exportPage;
    const { page } = await open(await urlOf(writeMemoryTrace({ fails: 0, file, module })));
    await eventually(fact(page.getByRole('alert'), 'Held by')).toContain('<img src=x onerror');
    await settled(page);
    expect(await page.locator('#app img').count()).toBe(0);
    await show(page, 'memory');
    await eventually(card(page, 'By line')).toContain('<img src=x onerror=alert(1)>\\x1b.py');

    expect(await page.locator('#app img').count()).toBe(0);

    // The module holds a tensor at the peak, but none at the failure.
    const healthy = (await open(await urlOf(writeMemoryTrace({ file, module })))).page;
    await settled(healthy);
    await show(healthy, 'memory');
    await eventually(card(healthy, 'By module')).toContain('<img src=y>\\u202e<!--');
    expect(await healthy.locator('#app img').count()).toBe(0);
  },
);

test('a program with no tensors shows its buffers, and charts only what the ledger lacks', async () => {
  const trace = new RowsTrace(1_000_000).kernel('k', 0, 1000);
  for (const [index, memory] of ['device', 'pinned', 'managed'].entries()) {
    const block = { process: 0, device: 0, memory, address: 2 ** (32 + index) };
    const bytes = 2 ** (20 + index);
    trace.add('allocations', { ...block, bytes, operation: 'allocate', time_ns: 1000 });
  }
  const { page } = await open(`${await view(trace.write())}#/t/1/memory`);
  await sizes(page).toEqual(['1.00 MiB']);
  await settled(page);
  await eventually(page.getByRole('list', { name: 'Legend' })).toMatch(/^Buffers\s+In use$/);
  await eventually(page.getByRole('note')).toContain('warpglass trace --memory');
  expect(await card(page, 'By module').count()).toBe(0);
  const pools = await page.locator('.pool-charts header').allInnerTexts();
  expect(pools.map((text) => /(\w+) memory\s+At most ([^,]+)/.exec(text)?.slice(1)).sort()).toEqual(
    [
      ['managed', '4.00 MiB'],
      ['pinned', '2.00 MiB'],
    ],
  );
});
