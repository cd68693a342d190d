/** What the page does between a question and its answer. The other tests' `settled` rests on it. */
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { card, firstCells, matches, param, settled } from './support/dashboard';
import { show } from './support/figures';
import { withChromium } from './support/fixtures';
import { RowsTrace } from './support/rows_trace';
import { view } from './support/warpglass';

const open = withChromium();

/** A crowd of kernels late in a run, from a server that takes many frames over each answer. */
async function openOnSlowLink(where: string): Promise<Page> {
  const trace = new RowsTrace(10_000_000).kernel('gemm', 9_000_000, 9_100_000);
  for (let ns = 9_100_000; ns < 9_300_000; ns += 50) trace.kernel('softmax', ns, ns + 50);
  const { page } = await open(`${await view(trace.write())}#/t/1/${where}`);
  await settled(page);
  await page.route(/\/api\//, (route) => void setTimeout(() => void route.continue(), 400));
  return page;
}

test('the page is marked as waiting until a search has its count', async () => {
  const page = await openOnSlowLink('timeline?from=0');
  await show(page, 'timeline', { from: 0, q: 'gemm' });
  expect(await matches(page).innerText()).toBe('1 found');
});

test('the page is marked as waiting until a table has the rows for the typed text', async () => {
  const page = await openOnSlowLink('kernels');
  await show(page, 'kernels', { 'kernels.match': 'soft' });
  expect(await firstCells(card(page, 'By name'))).toEqual(['softmax']);
});

test('the page is marked as waiting until a first look has found the GPU’s work', async () => {
  const page = await openOnSlowLink('summary');
  await show(page, 'timeline');
  expect(await page.getByRole('status', { name: 'Time in view' }).innerText()).toMatch(/^31\d\./);
});

test('a late change to the page that is being left does not undo the leaving', async () => {
  const page = await openOnSlowLink('timeline?from=0');
  await page.getByRole('searchbox').evaluate((box: HTMLInputElement) => {
    location.hash = '#/t/1/kernels';
    box.value = 'gemm';
    box.dispatchEvent(new Event('input'));
  });
  await settled(page);
  expect(page.url()).toContain('#/t/1/kernels');
  expect(param(page, 'q')).toBeNull();
});
