/** Tables: their search and sorting, what they leave out, and the colours of a comparison. */
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { card, downloaded, eventually, fact, firstCells } from './support/dashboard';
import { rowsOnScreen, show } from './support/figures';
import { withChromium } from './support/fixtures';
import { writeModelTrace } from './support/model_trace';
import { writeRanksTrace } from './support/ranks_trace';
import { fixture, temporaryFolder, view } from './support/warpglass';

const open = withChromium();

/** A trace of kernels that run one after another, with no calls. */
function writeKernels(kernels: [name: string, calls: number, us: number][]): string {
  let ts = 0;
  const traceEvents = kernels.flatMap(([name, calls, dur]) =>
    Array.from({ length: calls }, () => {
      const args = { device: 0, stream: 7 };
      return { ph: 'X', cat: 'kernel', name, pid: 0, tid: 7, ts: (ts += dur) - dur, dur, args };
    }),
  );
  const path = join(temporaryFolder(), 'kernels.json');
  writeFileSync(path, JSON.stringify({ schemaVersion: 1, traceEvents }));
  return path;
}

test('a search finds names as the screen shows them, whatever space is around it', async () => {
  const files = [
    await writeRanksTrace(),
    fixture('counters/captures/sampled.wg'),
    writeModelTrace(4),
  ];
  const { page } = await open(`${await view(...files)}#/t/1/kernels`);
  const add = 'vectorized_elementwise_kernel<4, CUDAFunctor_add<BFloat16>>';
  await card(page, 'By name').getByRole('searchbox').fill(' CUDAFunctor_add<BFloat16> ');
  await expect.poll(() => firstCells(card(page, 'By name'))).toEqual([add]);

  await show(page, 'flame', { q: ` ${add} ` });
  await eventually(card(page, 'GPU time by what launched it')).toContain('600.00 µs match');

  for (const [path, title] of [
    ['counters', 'Metrics'],
    ['devices', 'Sampled series'],
  ] as const) {
    await show(page, `/t/2/${path}`);
    await card(page, title).getByRole('searchbox').fill(' dram READ ');
    await expect
      .poll(
        async () => new Set((await firstCells(card(page, title))).map((text) => text.slice(0, 9))),
      )
      .toEqual(new Set(['DRAM read']));
  }

  await show(page, '/t/3/operators', { by: 'shapes', 'operators.match': '4000×2000, 2000×4000' });
  expect(await firstCells(card(page, 'GPU time by operator'))).toEqual(['aten::mm']);
});

test('a comparison has all its rows, sorts calls as numbers, and keeps its order', async () => {
  const many = Array.from({ length: 1200 }, (_, at): [string, number, number] => [`k${at}`, 1, 5]);
  const files = [10, 12].map((us) =>
    writeKernels([...many, ['nine', 9, us], ['hundred', 100, us]]),
  );
  const { page } = await open(`${await view(...files)}#/t/2/compare?before=1&over=run`);
  const kernels = card(page, 'Kernels');
  await eventually(kernels).toContain('of 1,202 rows');
  const csv = await downloaded(page, kernels.getByRole('link', { name: 'CSV' }));
  expect(csv.trim().split('\n')).toHaveLength(1203);

  await kernels.getByRole('button', { name: 'Name' }).click();
  await expect.poll(async () => (await firstCells(kernels))[1]).toBe('k0');
  await kernels.getByRole('button', { name: 'Calls' }).click();
  await kernels.locator('th[aria-sort=descending]', { hasText: 'Calls' }).waitFor();
  await page.reload();
  await kernels.locator('th[aria-sort=descending]', { hasText: 'Calls' }).waitFor();
  expect((await rowsOnScreen(kernels)).slice(0, 3).map((row) => row.Calls)).toEqual([
    '100',
    '9',
    '1',
  ]);

  await show(page, '/t/2/summary');
  await eventually(card(page, 'Kernels')).toContain('The first 8 of 1,202');
  await show(page, '/t/2/timeline', { span: '0,9000000' });
  const panel = page.getByRole('region', { name: 'Selected span' });
  await eventually(panel).toContain('Only the first 1,000 of 1,202 rows');
  const ofSpan = await downloaded(page, panel.getByRole('link', { name: 'CSV' }));
  expect(ofSpan.trim().split('\n')).toHaveLength(1203);
});

test('a comparison shows the elapsed time, and no gain in red', async () => {
  const url = await view(
    ...['slow', 'fixed'].map((form) => fixture(`explain/captures/copy_overlap-${form}.wg`)),
    writeKernels([['gemm', 100, 10]]),
    writeKernels([['gemm', 20, 20]]),
  );
  const { page } = await open(`${url}#/t/2/compare?before=1`);
  const stats = page.locator('.compared');
  for (const over of ['step', 'run']) {
    await show(page, '/t/2/compare', { before: 1, over });
    await eventually(fact(stats, 'Elapsed time')).toMatch(/^764\.74 ms\s+510\.02 ms/);
    await eventually(fact(stats, 'GPU phase').locator('.tone-good')).toBe('-52.7%');
    await eventually(fact(stats, 'GPU time')).toMatch(/\+5\.2%.*overlaps/s);
    expect(await stats.locator('.tone-error').count()).toBe(0);
  }
  await show(page, '/t/4/compare', { before: 3, over: 'run' });
  await eventually(card(page, 'Kernels').locator('.tone-good')).toBe('fewer calls, slower');
});

test('the list of traces sorts by the names that it shows', async () => {
  const root = temporaryFolder();
  const files = ['a/run10.wg', 'b/run9.wg', 'c/Base.wg'].map((name) => {
    mkdirSync(join(root, name.slice(0, 1)));
    copyFileSync(fixture('store/fixtures/v1_tour.wg'), join(root, name));
    return join(root, name);
  });
  const { page } = await open(await view(...files));
  const list = page.locator('.trace-list');
  const names = async () => (await firstCells(list)).flatMap((text) => /\w+\.wg/.exec(text) ?? []);
  await list.getByRole('button', { name: 'Name' }).click();
  await page.reload();
  await expect.poll(names).toEqual(['Base.wg', 'run9.wg', 'run10.wg']);
  await page.getByRole('searchbox').fill(' base.wg ');
  await expect.poll(names).toEqual(['Base.wg']);
});
