import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { card, details, eventually, fact, find, firstCells, openTab } from './support/dashboard';
import { withChromium } from './support/fixtures';
import { writeModelTrace } from './support/model_trace';
import { fixture, temporaryFolder, view, warpglass } from './support/warpglass';

const open = withChromium();
const names = (within: Locator) => expect.poll(() => firstCells(within));
const button = (within: Locator, name: string) => within.getByRole('button', { name, exact: true });

test('operators group their shapes, sort, and keep that in the URL', async () => {
  const { page } = await open(`${await view(writeModelTrace(4))}#/t/1/operators`);
  const operators = card(page, 'GPU time by operator');
  await names(operators).toEqual(['aten::relu', 'aten::mm', 'MmBackward0']);
  await eventually(operators).toMatch(
    /aten::mm\s+2 variants\s+bfloat16\s+4\s+400\.00 µs\s+30\.8%\s+48\.5%\s+compute\s+192\.00 GFLOP/,
  );
  await eventually(operators).toContain('FLOPs have a formula for 31% of the GPU time');

  await button(operators, 'aten::mm').click();
  await button(operators, 'FLOPs').click();
  await page.reload();
  await names(operators).toEqual(['aten::mm', 'aten::mm', 'aten::mm', 'aten::relu', 'MmBackward0']);
  await eventually(operators.locator('tbody tr').nth(1)).toMatch(/4000×2000, 2000×4000.*64\.7%/s);

  await page.getByRole('button', { name: 'By shapes' }).click();
  await names(operators).toEqual(['aten::mm', 'aten::mm', 'aten::relu', 'MmBackward0']);
});

test('modules fold, and follow a span', async () => {
  const url = await view(writeModelTrace(2));
  const { page } = await open(`${url}#/t/1/modules`);
  const modules = card(page, 'GPU time by module');
  await names(modules).toEqual(['Net', 'Block_0', 'Linear_0', 'Block_1', 'Linear_0']);
  await eventually(modules).toMatch(/Block_0\s+Block\s+550\.00 µs\s+250\.00 µs\s+300\.00 µs/);
  await button(modules, 'Block_0').press('Enter');
  await page.reload();
  await names(modules).toEqual(['Net', 'Block_0', 'Block_1', 'Linear_0']);
  await button(modules, 'Collapse all').click();
  await names(modules).toEqual(['Net']);

  await page.goto(`${url}#/t/1/modules?from_ns=300000&to_ns=600000`);
  await names(modules).toEqual(['Net', 'Block_1', 'Linear_0']);
  await page.goto(`${url}#/t/1/modules?from_ns=0&to_ns=10`);
  await page.getByText('No modules pass the filters').waitFor();
});

test.each(['served', 'exported'])(
  'thousands of modules are paged and searched, and their names stay text, in a page that is %s',
  async (how) => {
    const hostile = '<img src=x onerror=alert(1)>.\x1b/a';
    const file = writeModelTrace(1500, hostile);
    const html = join(temporaryFolder(), 'model.html');
    if (how === 'exported') await warpglass(['export', file, '--format', 'html', '-o', html]);
    const url = how === 'exported' ? pathToFileURL(html).href : await view(file);
    const { page } = await open(`${url}#/t/1/modules`);
    const modules = card(page, 'GPU time by module');
    await button(modules, 'Expand all').click();
    await eventually(modules).toContain('1–200 of 3,001 rows');
    await modules.getByRole('searchbox').fill('block_1499.');
    await names(modules).toEqual(['Net', 'Block_1499', hostile.replace('\x1b', '\\x1b')]);
    expect(await page.locator('#app img').count()).toBe(0);
    await openTab(page, 'Operators');
    await eventually(card(page, 'GPU time by operator')).toMatch(/aten::mm.*1,500\s+150\.00 ms/s);
  },
);

test('an operator on the timeline shows its inputs', async () => {
  const { page } = await open(`${await view(writeModelTrace(1))}#/t/1/timeline`);
  await find(page, 'aten::mm');
  await eventually(fact(details(page), 'Inputs')).toMatch(/\[4000,2000\], .*\[2000,4000\]/);
});

test('call paths add up by function and as a tree', async () => {
  const { page } = await open(
    `${await view(fixture('explain/captures/needless_sync-slow.wg'))}#/t/1/flame`,
  );
  await page.getByRole('button', { name: 'By function' }).click();
  await names(card(page, 'GPU time by function')).toContain('__cudaLaunchKernel_helper');
  await page.getByRole('button', { name: 'Tree' }).click();
  await names(card(page, 'GPU time by caller')).toContain('__cudaLaunchKernel_helper');
  await page.getByRole('button', { name: 'Host time' }).click();
  await card(page, 'Host time by caller').getByRole('columnheader', { name: 'Blocked' }).waitFor();
  await page.getByRole('button', { name: 'By function' }).click();
  await names(card(page, 'Host time by function')).not.toEqual([]);
});
