import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import {
  boxOf,
  card,
  countPixels,
  details,
  downloaded,
  eventually,
  fact,
  find,
  firstCells,
  matches,
  openTab,
  param,
  settled,
  tabs,
} from './support/dashboard';
import { dropFiles, withChromium } from './support/fixtures';
import { writePytorchTrace } from './support/pytorch_trace';
import { fixture, sourceDir, temporaryFolder, view, warpglass } from './support/warpglass';

const open = withChromium();
const capture = (name: string) => join(sourceDir, 'web/tests/browser/captures', name);

/** Goes through the tabs, and returns the text of each page. */
async function visitAll(page: Page): Promise<Record<string, string>> {
  await settled(page);
  const texts: Record<string, string> = {};
  for (const name of await tabs(page).allInnerTexts()) {
    await openTab(page, name);
    texts[name] = await page.getByRole('main').innerText();
    expect(texts[name], name).not.toMatch(/could not be shown|not in the exported file/);
  }
  return texts;
}

test('advice leads to its evidence on the timeline', async () => {
  const file = writePytorchTrace('waits.json', ['gemm', 'softmax']);
  const { advice } = JSON.parse(
    (await warpglass(['explain', file, '--format', 'json'])).stdout,
  ) as { advice: { title: string; start_ns: number; end_ns: number }[] };
  const [first] = advice;
  if (!first) throw new Error('The trace gets no advice.');
  const { page } = await open(await view(file));
  const item = card(page, 'What to change').getByRole('listitem').first();
  await eventually(item).toContain(first.title);
  await item.getByRole('link', { name: 'Show on the timeline' }).click();

  await page.getByRole('region', { name: 'Selected span' }).waitFor();
  await expect.poll(() => param(page, 'to')).not.toBeNull();
  const [start = 0, end = 0] = (param(page, 'span') ?? '').split(',').map(Number);
  expect(end - start).toBe(first.end_ns - first.start_ns);
  expect(Number(param(page, 'from'))).toBeLessThanOrEqual(start);
  expect(Number(param(page, 'to'))).toBeGreaterThanOrEqual(end);
  await page.goBack();
  await item.waitFor();
});

test('a dropped PyTorch trace opens, and a file that is no trace says why it does not', async () => {
  const { page, problems } = await open(await view(temporaryFolder()));
  await page.getByText('No traces yet').waitFor();
  await dropFiles(page, [fixture('import/fixtures/pytorch.json')]);
  await eventually(card(page, 'Kernels')).toContain('gemm<float>');
  await openTab(page, 'Timeline');
  await find(page, 'gemm');
  await eventually(fact(details(page), 'Grid')).toBe('4 × 2 × 1');
  expect(problems).toEqual([]);

  const notes = join(temporaryFolder(), 'notes.txt');
  writeFileSync(notes, 'This is no trace.');
  await dropFiles(page, [notes]);
  await eventually(page.getByRole('alert')).toMatch(/not a trace|no trace|recogni/i);
  await page.getByRole('link', { name: 'Traces' }).click();
  await page.getByRole('link', { name: 'pytorch.json' }).waitFor();
});

test('the list counts the files, and opens them all as one timeline', async () => {
  const files = ['gemm', 'softmax'].map((name) => writePytorchTrace(`${name}.json`, [name]));
  const { page } = await open(await view(...files));
  await page.getByText('2 traces', { exact: true }).waitFor();
  await page.getByRole('link', { name: 'All 2 as one timeline' }).click();
  await eventually(card(page, 'Kernels')).toContain('gemm');
  await eventually(card(page, 'Kernels')).toContain('softmax');
});

test('kernels sort, filter and download, and a launch leads to the timeline', async () => {
  const { page } = await open(
    `${await view(fixture('counters/captures/sampled.wg'))}#/t/1/kernels`,
  );
  const kernels = card(page, 'By name');
  await expect.poll(() => firstCells(kernels)).toEqual(['gather', 'math', 'copy']);
  await kernels.getByRole('button', { name: 'Name' }).click();
  await expect.poll(() => firstCells(kernels)).toEqual(['copy', 'gather', 'math']);
  await kernels.getByRole('searchbox').fill('MAT');
  await expect.poll(() => firstCells(kernels)).toEqual(['math']);
  expect(await downloaded(page, kernels.getByRole('link', { name: 'CSV' }))).toMatch(
    /^name,calls,total_ns.*\s+math,10,6326050,.*\s*$/,
  );

  await page.getByRole('heading', { name: 'math' }).waitFor();
  await page.getByRole('group', { name: 'Durations of 10 launches' }).waitFor();
  const launch = card(page, 'Launches').locator('tbody tr').nth(3);
  const start = await launch.getByRole('cell').first().innerText();
  await launch.getByRole('link').click();
  await eventually(fact(details(page), 'Start')).toBe(start);
});

test('every page of a GPU capture shows, in the dark theme too, or names the command for it', async () => {
  const { page } = await open(await view(fixture('counters/captures/sampled.wg')), {
    colorScheme: 'dark',
  });
  const texts = await visitAll(page);
  expect(texts['API calls']).toMatch(/cudaLaunchKernel\s+runtime\s+30/);
  expect(texts.Counters).toMatch(/gather\s+memory\s+DRAM\s+54\.0%/);
  expect(texts.Counters).toContain('warpglass counters --set roofline');
  expect(texts.Source).toContain('warpglass inspect -- COMMAND');
  expect(texts['Flame graph']).toContain('warpglass trace records stacks');
  expect(texts.Ranks).toContain('This trace has no communication between ranks');
  expect(texts.Operators).toContain('No operators were recorded');
  expect(texts.Modules).toContain('warpglass trace -- python train.py');
  expect(texts.Diagnostics).toContain('counters_left_out');

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await page.getByRole('button', { name: 'Light theme' }).click();
  await page.reload();
  await page.getByRole('button', { name: 'Dark theme' }).waitFor();
  expect(await background()).not.toBe(dark);
});

test('a kernel leads to its hot line, and that to its instructions', async () => {
  const { page } = await open(`${await view(capture('inspected.wg'))}#/t/1/kernels`);
  await card(page, 'By name').getByRole('cell', { name: 'growing' }).click();
  await page.getByRole('heading', { name: 'growing' }).waitFor();
  await page.getByRole('link', { name: 'Show its hottest line' }).click();
  const chosen = (listing: string) =>
    page.getByRole('listbox', { name: listing }).getByRole('option', { selected: true });
  await eventually(chosen('Source')).toMatch(/^97\.6%\s+114\s+for \(int k = 0; k < rounds/);
  await eventually(card(page, 'Disassembly')).toMatch(/87\.1%\s+Block 0120/);

  await page.getByRole('combobox', { name: 'Kernel' }).selectOption({ label: 'gather' });
  await eventually(chosen('Source')).toMatch(/^95\.1%\s+17\s.*scattered accesses$/s);
  await eventually(page.locator('.code-line.linked').last()).toContain('LDG.E');
  await page.getByRole('option', { name: 'STG.E' }).click();
  await eventually(chosen('Source')).toContain('out[i] = value * 2');
});

test('the roofline has its roofs, and a point leads to its kernel’s metrics', async () => {
  const { page } = await open(`${await view(capture('roofline.wg'))}#/t/1/counters`);
  const plot = page.getByRole('group', { name: 'Roofline' });
  await expect.poll(() => plot.textContent()).toMatch(/DRAM, 4\.81 TB\/s.*fp32, 66\.76 TFLOP\/s/);
  const point = plot.locator('.point', { hasText: 'math' }).locator('circle');
  await point.hover();
  await eventually(page.getByRole('tooltip')).toContain('83.5% of its roof');
  await point.click();
  await eventually(card(page, 'Metrics')).toContain('math, for one launch');
});

test('metrics that give no verdict are shown all the same', async () => {
  const { page } = await open(`${await view(capture('one_metric.wg'))}#/t/1/counters`);
  await eventually(card(page, 'Metrics')).toMatch(/gather\s+\S*cycles/);
});

test('the flame graph weighs by GPU time, and zooms', async () => {
  const { page } = await open(
    `${await view(writePytorchTrace('run.json', ['gemm', 'gemm', 'gemm', 'softmax']))}#/t/1/flame`,
  );
  const box = (name: string) => page.getByRole('button', { name, exact: true }).first();
  const share = async (name: string) =>
    (await boxOf(box(name))).width / (await boxOf(box('All GPU time'))).width;
  expect(await share('softmax')).toBeCloseTo(0.25, 2);
  await box('softmax').click();
  await expect.poll(() => share('softmax')).toBeCloseTo(1, 2);
});

test('a span of the timeline filters the other pages', async () => {
  const url = await view(writePytorchTrace('run.json', ['gemm']));
  const { page } = await open(`${url}#/t/1/timeline?span=0,1200000&go=1`);
  await page.getByRole('link', { name: 'Analyse this span' }).click();
  await eventually(fact(page.locator('.stats'), 'Kernel launches')).toMatch(/^3\b/);
  await openTab(page, 'Kernels');
  await eventually(card(page, 'By name')).toMatch(/gemm\s+3\s/);
  await page.getByTitle('Remove this filter').click();
  await eventually(card(page, 'By name')).toMatch(/gemm\s+20\s/);
});

test('two traces are compared', async () => {
  const url = await view(
    writePytorchTrace('before.json', ['gemm'], 100),
    writePytorchTrace('after.json', ['gemm'], 150),
  );
  const { page } = await open(url);
  await page.getByRole('link', { name: 'after.json' }).click();
  await openTab(page, 'Compare');
  await page.getByRole('combobox').selectOption('1');
  await eventually(fact(page.locator('.stats').first(), 'GPU busy')).toMatch(
    /100\.00 µs\s+150\.00 µs/,
  );
  await eventually(card(page, 'Operators, GPU time a step')).toMatch(/gemm\s+\+50\.00 µs\s+slower/);
  await page.getByRole('link', { name: 'Swap' }).click();
  await eventually(card(page, 'Kernels, in a step')).toMatch(/gemm\s+-50\.00 µs\s+faster/);
  await page.getByRole('button', { name: 'Whole runs' }).click();
  await eventually(card(page, 'Kernels')).toMatch(/gemm\s+-1\.00 ms\s+faster/);
});

const longName = (end: string) => `void fused<${'Layer<float, 128>, '.repeat(260)}${end}>(float*)`;
const hostile = [
  '"quote\\',
  'two\nlines',
  'bytes \xff\x01',
  '\x1b[31mred',
  '</script><script>alert(1)</script>',
  '<img src=x onerror=alert(2)>',
  '=1+1',
  longName('First'),
  longName('Second'),
];

test.each(['served', 'exported'])(
  'hostile names stay inert text in a page that is %s',
  async (how) => {
    const file = writePytorchTrace('<img src=x onerror=alert(3)>.json', hostile);
    const html = join(temporaryFolder(), 'names.html');
    if (how === 'exported') await warpglass(['export', file, '--format', 'html', '-o', html]);
    const { page } = await open(how === 'exported' ? pathToFileURL(html).href : await view(file));
    await page.evaluate(() => {
      const check = () =>
        document.querySelector('#app :is(img, script)') &&
        console.error('A name became an element.');
      new MutationObserver(check).observe(document.body, { childList: true, subtree: true });
    });
    for (const text of Object.values(await visitAll(page)))
      expect([...text].filter((character) => '\x01\x1b'.includes(character))).toEqual([]);

    await openTab(page, 'Kernels');
    const names = await firstCells(card(page, 'By name'));
    expect(names).toEqual(
      expect.arrayContaining([
        '"quote\\',
        'two\\nlines',
        'bytes \\xff\\x01',
        '\\x1b[31mred',
        ...hostile.slice(4, 7),
      ]),
    );
    expect(
      names.filter((name) => name.length < 60 && /^fused<.*….*(First|Second)>$/.test(name)),
    ).toHaveLength(2);
    expect(await downloaded(page, card(page, 'By name').getByText('CSV'))).toContain("\n'=1+1,");

    await card(page, 'By name')
      .getByRole('row')
      .filter({ hasText: '<img' })
      .getByRole('link')
      .click();
    await eventually(details(page).getByRole('heading', { level: 2 })).toBe(
      '<img src=x onerror=alert(2)>',
    );
  },
);

test('an exported file has the summary, the tables and a timeline, with no server', async () => {
  const html = join(temporaryFolder(), 'run.html');
  await warpglass([
    'export',
    fixture('counters/captures/sampled.wg'),
    '--format',
    'html',
    '-o',
    html,
  ]);
  const { page } = await open(pathToFileURL(html).href, { offline: true });
  const texts = await visitAll(page);
  expect(texts.Summary).toMatch(/gather\s+10\s+17\.66 ms/);
  expect(Object.keys(texts)).not.toContain('SQL');

  await openTab(page, 'Timeline');
  await find(page, 'math');
  expect(await matches(page).innerText()).toBe('1 of 10');
  await eventually(fact(details(page), 'Duration')).toMatch(/^632\.\d\d µs$/);
  const lane = await boxOf(page.locator('.lane[data-kind=stream]'));
  await expect
    .poll(() => countPixels(page, 'blue', lane.y, lane.y + lane.height))
    .toBeGreaterThan(1000);
});
